"""What the tests of the cache model and of traces share."""

from collections import OrderedDict

from harness import GCC, build, run


def build_bare(source, toolchain=GCC):
    """A program that includes bare.h."""
    flags = ["-O1", "-static", "-nostdlib", "-fno-stack-protector", "-no-pie"]
    return build(f"cache/{source}", toolchain=toolchain, flags=flags)


def address_of(program, symbol):
    lines = [line.split() for line in run("llvm-nm", program).stdout.splitlines()]
    return next(int(words[0], 16) for words in lines if words[-1] == symbol)


def valgrind(tool, *arguments):
    """Chasing would count instructions that never ran."""
    return run("valgrind", "-q", f"--tool={tool}", "--vex-guest-chase=no", *arguments)


class Cache:
    """An LRU cache of 64-byte lines. Each set maps its lines, oldest first, to their dirtiness."""

    def __init__(self, size, ways):
        self.ways = ways
        self.sets = [OrderedDict() for _ in range(size // ways // 64)]

    def set_of(self, line):
        return self.sets[line % len(self.sets)]

    def touch(self, line, is_write=False):
        """Returns whether it hit, and the dirty line that had to leave or None."""
        lines = self.set_of(line)
        hit = line in lines
        lines[line] = lines.pop(line, False) or is_write
        victim, is_dirty = lines.popitem(last=False) if len(lines) > self.ways else (None, False)
        return hit, victim if is_dirty else None


def memory_traffic(lackey_trace, i1, d1, last):
    """The (address, operation, cycle) of each request, by the rules of docs/cache.md."""
    requests, cycle = [], -1
    for record in lackey_trace.splitlines():
        kind, (address, size) = record[:3].strip(), record[3:].split(",")
        lines = range(int(address, 16) // 64, (int(address, 16) + int(size) - 1) // 64 + 1)
        cycle += kind == "I"
        first = [(i1 if kind == "I" else d1).touch(line, kind in "SM") for line in lines]
        if all(hit for hit, _ in first):
            continue
        for _, victim in first:
            if victim is not None and victim in last.set_of(victim):
                last.set_of(victim)[victim] = True
            elif victim is not None:
                requests.append((victim * 64, "WRITE", cycle))
        penalty = 10
        for line in lines:
            hit, victim = last.touch(line)
            if not hit:
                requests.append((line * 64, "READ", cycle))
                penalty = 210
            if victim is not None:
                requests.append((victim * 64, "WRITE", cycle))
        cycle += penalty
    return requests
