#include "analyses/registry.h"

#include "support/scene.h"

#define LENGTH 4 /* of every instruction */

static struct scene *counts_scene(void)
{
    struct scene *scene = scene_create();
    scene_add_analysis(scene, &counts_analysis);
    return scene;
}

/* A block of main() with one instruction for each place; the list ends with 0. */
static void block_of(struct scene *scene, uint64_t address, const uint32_t *places)
{
    scene_block(scene, address);
    for (; *places; places++)
        scene_instruction(scene, *places, LENGTH);
}

#define BLOCK(scene, address, ...) block_of(scene, address, (uint32_t[]){__VA_ARGS__, 0})
#define LINE(number) scene_place(scene, "main", number)

static void run_times(struct scene *scene, uint32_t exit, int times)
{
    for (int i = 0; i < times; i++)
        scene_run(scene, exit, NULL);
}

static int64_t of_line(struct scene *scene, const char *column, int line)
{
    return scene_number(scene,
                        "SELECT sum(%s) FROM line_counts JOIN places ON place = id WHERE line = %d",
                        column, line);
}

static void a_loop_within_a_line_counts_its_trips(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    BLOCK(scene, 0x100, LINE(1), LINE(2), LINE(2), LINE(2));
    uint32_t first = scene_exit(scene, EXIT_JUMP, 0x108);
    BLOCK(scene, 0x108, LINE(2), LINE(2));
    uint32_t again = scene_exit(scene, EXIT_JUMP, 0x108);
    uint32_t out = scene_exit(scene, EXIT_JUMP, 0x110);
    run_times(scene, first, 1);
    run_times(scene, again, 998);
    run_times(scene, out, 1);
    assert_int_equal(of_line(scene, "executions", 1), 1);
    assert_int_equal(of_line(scene, "executions", 2), 1000);
    assert_int_equal(of_line(scene, "instructions", 2), 2001);
}

/* Clang's layout: test, body, step, and a jump from the step back to the test. */
static void a_backward_jump_within_a_line_need_not_be_its_loop(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    BLOCK(scene, 0x100, LINE(1));
    uint32_t stay = scene_exit(scene, EXIT_JUMP, 0x104);
    uint32_t leave = scene_exit(scene, EXIT_JUMP, 0x10c);
    BLOCK(scene, 0x104, LINE(2), LINE(1));
    uint32_t back = scene_exit(scene, EXIT_JUMP, 0x100);
    run_times(scene, stay, 10);
    run_times(scene, back, 10);
    run_times(scene, leave, 1);
    assert_int_equal(of_line(scene, "executions", 1), 11);
    assert_int_equal(of_line(scene, "executions", 2), 10);
}

/* if (line 1) { line 2 } else { ... } line 4, where the jump past the `else` has line 1. */
static void a_jump_is_an_execution_only_of_a_line_that_does_nothing_else(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    BLOCK(scene, 0x100, LINE(1), LINE(2), LINE(1));
    run_times(scene, scene_exit(scene, EXIT_JUMP, 0x120), 7);
    BLOCK(scene, 0x120, LINE(4));
    run_times(scene, scene_exit(scene, EXIT_JUMP, 0x140), 7);
    BLOCK(scene, 0x140, LINE(5));
    run_times(scene, scene_exit(scene, EXIT_RETURN, 0), 7);
    assert_int_equal(of_line(scene, "executions", 1), 7);
    assert_int_equal(of_line(scene, "instructions", 1), 14);
    assert_int_equal(of_line(scene, "executions", 4), 7);
}

static void line_zero_and_inlined_code_do_not_end_a_line(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    uint32_t first_copy = scene_inlined_place(scene, "helper", 20, LINE(2));
    uint32_t second_copy = scene_inlined_place(scene, "helper", 20, LINE(3));
    BLOCK(scene, 0x100, LINE(1), LINE(0), LINE(1), LINE(2), first_copy, LINE(2), second_copy);
    run_times(scene, scene_exit(scene, EXIT_RETURN, 0), 5);
    for (int line = 1; line <= 3; line++)
        assert_int_equal(of_line(scene, "executions", line), 5);
    assert_int_equal(of_line(scene, "executions", 20), 10);
    assert_int_equal(of_line(scene, "instructions", 3), 0);
    assert_int_equal(scene_number(scene, "SELECT sum(instructions) FROM line_counts"), 35);
}

static void repeats_are_accesses_of_one_execution(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    BLOCK(scene, 0x100, LINE(1));
    scene_site(scene, 2, ACCESS_WRITE | ACCESS_STRING);
    uint32_t round = scene_exit(scene, EXIT_REPEAT, 0x100);
    uint32_t last = scene_exit(scene, EXIT_JUMP, 0x104);
    for (uint64_t i = 0; i < 100; i++)
        scene_run(scene, i < 99 ? round : last, (uint64_t[]){0x5000 + 2 * i});
    scene_transfer(scene, actor_make(LINE(1), false), 0x6000, shape_make(50, true));
    assert_int_equal(of_line(scene, "executions", 1), 1);
    assert_int_equal(of_line(scene, "instructions", 1), 1);
    assert_int_equal(of_line(scene, "writes", 1), 100);
    assert_int_equal(of_line(scene, "bytes_written", 1), 250);
}

static void a_call_that_spans_a_dump_is_counted_once(void **state)
{
    g_autoptr(Scene) scene = counts_scene();
    BLOCK(scene, 0x100, LINE(1));
    uint32_t call = scene_exit(scene, EXIT_CALL, 0x200);
    BLOCK(scene, 0x200, scene_place(scene, "work", 10));
    uint32_t spin = scene_exit(scene, EXIT_JUMP, 0x200);
    BLOCK(scene, 0x104, LINE(1), LINE(2));
    uint32_t end = scene_exit(scene, EXIT_RETURN, 0);

    run_times(scene, call, 1);
    scene_mark(
        scene,
        (struct mark){.kind = MARK_ENTER, .exit = call, .function = scene_function(scene, "work")});
    run_times(scene, spin, 30);
    scene_dump(scene);
    run_times(scene, spin, 4);
    scene_counting(scene, false);
    run_times(scene, spin, 500);
    scene_counting(scene, true);
    scene_mark(scene, (struct mark){.kind = MARK_LEAVE, .exit = call, .address = 0x104});
    run_times(scene, end, 1);

    assert_int_equal(of_line(scene, "executions", 1), 1);
    assert_int_equal(scene_number(scene, "SELECT sum(calls) FROM calls"), 1);
    assert_int_equal(scene_number(scene, "SELECT instructions FROM calls WHERE part = 1"), 30);
    assert_int_equal(scene_number(scene, "SELECT instructions FROM calls WHERE part = 2"), 4);
}

#define INSTRUCTIONS 60
#define BASE 0x1000

/* Straight-line code, or a branch that is taken half of the time. */
struct step {
    uint32_t line;
    int target; /* -1 if it is no branch */
    bool is_indirect;
};

/* The exits of a block that starts at an instruction: fallen through, and taken. */
struct translation {
    uint32_t exits[2];
    int last;
};

/* Jumps go forwards within a line or to the start of one, or back to the start of their own. So
 * each backward jump ends one trip round a loop within its line. */
static void invent_program(GRand *random, struct step *program)
{
    for (int i = 0, start = 0; i < INSTRUCTIONS; i++) {
        if (g_rand_int_range(random, 0, 3) == 0)
            start = i;
        int choice = g_rand_int_range(random, 0, 8);
        program[i] = (struct step){.line = start + 1, .target = -1, g_rand_boolean(random)};
        if (choice == 0)
            program[i].target = start;
        else if (choice == 1)
            program[i].target = i + g_rand_int_range(random, 1, 9);
    }
    for (int i = 0; i < INSTRUCTIONS; i++)
        if (program[i].target > i && program[i].target < INSTRUCTIONS &&
            program[program[i].target].line != program[i].line)
            program[i].target = (int)program[program[i].target].line - 1;
}

static struct translation translate(struct scene *scene, const struct step *program, int first)
{
    int last = first;
    scene_block(scene, BASE + first * LENGTH);
    for (;; last++) {
        scene_instruction(scene, LINE(program[last].line), LENGTH);
        if (program[last].target >= 0 || last == first + 3 || last == INSTRUCTIONS - 1)
            break;
    }
    uint64_t target = program[last].is_indirect ? 0 : BASE + program[last].target * LENGTH;
    struct translation block = {{scene_exit(scene, EXIT_JUMP, BASE + (last + 1) * LENGTH)}, last};
    if (program[last].target >= 0)
        block.exits[1] = scene_exit(scene, EXIT_JUMP, target);
    return block;
}

/* The model follows the run and counts each change of line and each trip. */
static void run_program(struct scene *scene, GRand *random, const struct step *program,
                        struct translation *blocks, int64_t *executions)
{
    uint32_t line = 0;
    for (int next = 0; next < INSTRUCTIONS;) {
        struct translation *block = &blocks[next];
        if (!block->exits[0])
            *block = translate(scene, program, next);
        for (int i = next; i <= block->last; line = program[i++].line)
            executions[program[i].line] += program[i].line != line;

        const struct step *branch = &program[block->last];
        bool taken = branch->target >= 0 && g_rand_boolean(random);
        scene_run(scene, block->exits[taken], NULL);
        next = taken ? branch->target : block->last + 1;
        executions[line] += next <= block->last;
        if (taken && branch->is_indirect)
            scene_mark(scene, (struct mark){.kind = MARK_JUMP,
                                            .exit = block->exits[1],
                                            .address = BASE + next * LENGTH});
    }
}

static void random_programs_agree_with_a_trace(void **state)
{
    for (guint32 seed = 1; seed <= 40; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Scene) scene = counts_scene();
        struct step program[INSTRUCTIONS];
        struct translation blocks[INSTRUCTIONS] = {0};
        int64_t executions[INSTRUCTIONS + 1] = {0};
        invent_program(random, program);
        for (int round = 1; round <= 50; round++) {
            run_program(scene, random, program, blocks, executions);
            if (round % 20 == 1)
                scene_dump(scene);
        }
        for (int line = 1; line <= INSTRUCTIONS; line++)
            assert_int_equal(of_line(scene, "executions", line), executions[line]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_within_a_line_counts_its_trips),
        cmocka_unit_test(a_backward_jump_within_a_line_need_not_be_its_loop),
        cmocka_unit_test(a_jump_is_an_execution_only_of_a_line_that_does_nothing_else),
        cmocka_unit_test(line_zero_and_inlined_code_do_not_end_a_line),
        cmocka_unit_test(repeats_are_accesses_of_one_execution),
        cmocka_unit_test(a_call_that_spans_a_dump_is_counted_once),
        cmocka_unit_test(random_programs_agree_with_a_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
