"""Writes a program of random AArch64 loads and stores, to be compared with QEMU.

The choice of registers is what matters: Valgrind treats the zero register, the stack pointer and a
destination that is also the base or the index in ways of their own.
"""

import random
import re

# {w} {x} data; {b} the base; {i} an index that holds 16; <N> a multiple of N; <+N> likewise,
# but not negative.
INTEGERS = [("b", "{w}", 1), ("h", "{w}", 2), ("", "{w}", 4), ("", "{x}", 8)]
SIGNED = [("sb", "{w}", 1), ("sb", "{x}", 1), ("sh", "{w}", 2), ("sh", "{x}", 2), ("sw", "{x}", 4)]
VECTORS = [("", f"{letter}3", 1 << power) for power, letter in enumerate("bhsdq")]
PAIRS = [("{w}, {w2}", 4), ("{x}, {x2}", 8), ("s0, s7", 4), ("d31, d0", 8), ("q2, q1", 16)]

# Reads at an address that depends on what was loaded, so that a wrong value shows in a trace.
SHOW_VALUES = "add x9, x2, x4; eor x9, x9, x9, lsr #52; and x9, x9, #0xfff; ldr b0, [x26, x9]"


def single_registers():
    for op, kinds in ("ld", INTEGERS + SIGNED + VECTORS), ("st", INTEGERS + VECTORS):
        for suffix, data, size in kinds:
            shift = size.bit_length() - 1
            modes = [f"[{{b}}, <+{size}>]", "[{b}, <1>]!", "[{b}], <1>", "[{b}, x{i}]"]
            modes += [f"[{{b}}, x{{i}}, lsl #{shift}]", f"[{{b}}, w{{i}}, sxtw #{shift}]"]
            modes += ["[{b}, w{i}, uxtw]", "[{b}, xzr]"]
            yield from (f"{op}r{suffix} {data}, {mode}" for mode in modes)
            yield f"{op}ur{suffix} {data}, [{{b}}, <1>]"
            if "{" in data:
                yield f"{op}tr{suffix} {data}, [{{b}}, <1>]"
                yield f"{'ldapur' if op == 'ld' else 'stlur'}{suffix} {data}, [{{b}}, <+16>]"
    yield from (f"ldr {data}, _start" for data in ("{w}", "{x}", "s0", "d0", "q0"))
    yield "ldrsw {x}, _start"
    for operand in "[{b}, <+8>]", "[{b}, x{i}]", "_start":
        yield f"prfm pldl1keep, {operand}"
    yield "prfum pstl1keep, [{b}, <1>]"


def pairs():
    forms = [(op, *pair) for op in ("ldp", "stp") for pair in PAIRS] + [("ldpsw", "{x}, {x2}", 4)]
    for op, data, size in forms:
        for mode in "[{b}, <N>]", "[{b}, <N>]!", "[{b}], <N>":
            yield f"{op} {data}, {mode}".replace("N", str(size))
        if op != "ldpsw":
            yield f"{op[:2]}np {data}, [{{b}}, <{size}>]"


def structures():
    for count in 1, 2, 3, 4:
        for mode in "[{b}]", "[{b}], x{i}":
            for lane in "b", "h", "s", "d":
                registers = ", ".join(f"v{(30 + n) % 32}.{lane}" for n in range(count))
                for op in "ld", "st":
                    yield f"{op}{count} {{{{{registers}}}}}[1], {mode}"
            for shape in "8b", "16b", "4h", "8h", "2s", "4s", "2d":
                registers = ", ".join(f"v{(30 + n) % 32}.{shape}" for n in range(count))
                for op in sorted({"ld1", "st1", f"ld{count}", f"st{count}", f"ld{count}r"}):
                    yield f"{op} {{{{{registers}}}}}, {mode}"


def ordered():
    """Each of these needs an aligned address."""
    for suffix, data, _ in INTEGERS:
        other = data.replace("}", "2}")
        for op in "ldar", "stlr", "ldapr", "ldlar", "stllr":
            yield f"{op}{suffix} {data}, [{{b}}]"
        for op in "ldadd", "ldclra", "ldeorl", "ldsetal", "ldsmax", "ldumin", "swp", "swpal":
            yield f"{op}{suffix} {other}, {data}, [{{b}}]"
        yield f"ldr{suffix} {data[1]}20, [{{b}}]; cas{suffix} {data[1]}20, {data}, [{{b}}]"
        yield f"ldaxr{suffix} {data}, [{{b}}]; clrex"
        yield f"ldxr{suffix} {data[1]}20, [{{b}}]; stlxr{suffix} w21, {data}, [{{b}}]"
    for data, _ in PAIRS[:2]:
        yield f"ldxp {data}, [{{b}}]; clrex"
        yield f"ldxp {data[1]}20, {data[1]}21, [{{b}}]; stxp w22, {data}, [{{b}}]"


FAMILIES = {family.__name__: family for family in (single_registers, pairs, structures, ordered)}


def instance(template, rng):
    base, index = rng.choice([1, 30, 31]), rng.choice([2, 3])
    writes_back = "]!" in template or "], " in template
    choices = [2, 4, 31] + [base] * (base != 31 and not writes_back)
    numbers = [str(number).replace("31", "zr") for number in rng.sample(choices, 2)]
    names = {
        f"{width}{nth}": width + number for width in "wx" for nth, number in zip(("", "2"), numbers)
    }
    names["b"] = "sp" if base == 31 else f"x{base}"

    def offset(match):
        return f"#{int(match[2]) * rng.randint(0 if match[1] else -15, 15)}"

    text = re.sub(r"<(\+?)(\d+)>", offset, template.format(i=index, **names))
    start = f"adr x9, area + {2048 + 16 * rng.randrange(64)}"
    return f"{start}; mov {names['b']}, x9; mov x{index}, #16; {text}; {SHOW_VALUES}"


def program(seed, repeats):
    """The program's source, in which a label family_NAME starts each of FAMILIES."""
    rng = random.Random(seed)
    lines = [".arch armv8.4-a", ".globl _start", ".balign 16", "_start: nop; adr x26, area"]
    for name, family in FAMILIES.items():
        lines.append(f"family_{name}:")
        lines += [instance(template, rng) for template in family() for _ in range(repeats)]
    lines += ["family_exit: mov x8, #93; mov x0, #0; svc #0", ".data", ".balign 4096", "area:"]
    return "\n".join([*lines, *(f".quad {rng.getrandbits(64)}" for _ in range(1024)), ""])
