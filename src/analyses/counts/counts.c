/* The `counts` analysis: executions, instructions and accesses of each line, and calls.
 *
 * The engine counts how often each exit is taken, and nearly everything follows from that when a
 * part is saved. While the program runs there is work only for calls, returns, indirect jumps and
 * system calls. */
#include "analyses/call_costs.h"
#include "analyses/counts/code_lines.h"
#include "analyses/counts/executions.h"
#include "analyses/registry.h"
#include "base/arrays.h"

#define COST_WIDTH 1 /* instructions */

struct counts {
    struct analysis base;
    struct process *process;
    uint64_t counted; /* instructions that ran while counting was on */
    struct call_costs calls;
    struct tally jumps;
    struct tally transfers; /* the kernel's bytes, by place and whether it wrote them */
    struct executions *executions;
    GPtrArray *modules; /* whose lines this process is to list */
    bool all_lines;
};

static struct analysis *counts_create(struct process *process,
                                      const struct analysis_settings *settings)
{
    struct counts *counts = g_new(struct counts, 1);
    *counts = (struct counts){
        .base = {.kind = &counts_analysis, .needs = NEED_CALLS},
        .process = process,
        .executions = executions_create(process),
        .modules = g_ptr_array_new(),
        .all_lines = analysis_option(settings, "all-lines") != NULL,
    };
    call_costs_init(&counts->calls, COST_WIDTH);
    tally_init(&counts->jumps);
    tally_init(&counts->transfers);
    return &counts->base;
}

static void counts_destroy(struct analysis *analysis)
{
    struct counts *counts = (struct counts *)analysis;
    call_costs_deinit(&counts->calls);
    tally_deinit(&counts->jumps);
    tally_deinit(&counts->transfers);
    executions_destroy(counts->executions);
    g_ptr_array_unref(counts->modules);
    g_free(counts);
}

HOT_INLINE void follow_marks(struct counts *counts, const struct batch *batch, bool counting)
{
    uint64_t uncounted = batch->start_clock - counts->counted;
    const struct mark *end = batch->marks + batch->mark_count;
    for (const struct mark *mark = batch->marks; mark < end; mark++) {
        uint64_t now = counting ? mark->clock - uncounted : counts->counted;
        if (mark->kind != MARK_JUMP)
            call_costs_mark(&counts->calls, COST_WIDTH, mark, counting, &now);
        else if (counting)
            ++*tally_at(&counts->jumps, jump_key(mark->exit, mark->address));
    }
}

static void count_transfers(struct counts *counts, const struct batch *batch)
{
    for (uint32_t i = 0; i < batch->access_count; i++) {
        uint64_t key = tally_pair(batch->kernel_place, shape_is_write(batch->shape[i]));
        *tally_at(&counts->transfers, key) += shape_size(batch->shape[i]);
    }
}

static void counts_consume(struct analysis *analysis, struct batch *batch)
{
    struct counts *counts = (struct counts *)analysis;
    if (!batch->counting) {
        follow_marks(counts, batch, false);
        return;
    }
    follow_marks(counts, batch, true);
    counts->counted += batch->end_clock - batch->start_clock;
    if (batch->by_kernel)
        count_transfers(counts, batch);
}

static void counts_change(struct analysis *analysis, const struct change *change)
{
    struct counts *counts = (struct counts *)analysis;
    if (change->kind == CHANGE_LOAD)
        g_ptr_array_add(counts->modules, change->module);
    else if (change->kind == CHANGE_FORK)
        g_ptr_array_set_size(counts->modules, 0); /* the parent lists them */
}

struct line_count {
    uint64_t executions, instructions;
    uint64_t accesses[2], bytes[2]; /* read, written */
    bool is_used, is_optimised;
};

static struct line_count *line_at(GArray *lines, uint32_t place)
{
    array_reach(lines, place);
    struct line_count *line = &g_array_index(lines, struct line_count, place);
    line->is_used = true;
    return line;
}

static void add_executions(uint32_t place, uint64_t executions, bool is_optimised, void *lines)
{
    struct line_count *line = line_at(lines, place);
    line->executions += executions;
    line->is_optimised |= is_optimised;
}

static void add_instructions(const struct counts *counts, GArray *lines)
{
    const struct code *code = &counts->process->code;
    g_autofree uint64_t *runs = code_instruction_counts(code);
    for (uint32_t id = 1; id < code->instructions->len; id++)
        if (runs[id])
            line_at(lines, code_instruction(code, id)->place)->instructions += runs[id];
    executions_count(counts->executions, runs, &counts->jumps, add_executions, lines);
}

static void add_accesses(const struct counts *counts, GArray *lines)
{
    const struct code *code = &counts->process->code;
    g_autofree uint64_t *runs = code_site_counts(code);
    for (uint32_t id = 1; id < code->sites->len; id++) {
        if (!runs[id])
            continue;
        const struct site *site = code_site(code, id);
        struct line_count *line = line_at(lines, code_instruction(code, site->instruction)->place);
        bool is_write = site->form.flags & ACCESS_WRITE;
        line->accesses[is_write] += runs[id];
        line->bytes[is_write] += runs[id] * site_bytes(site);
    }
    for (struct tally_entry *entry = NULL; (entry = tally_next(&counts->transfers, entry));)
        line_at(lines, entry->key >> 32)->bytes[entry->key & 1] += entry->value;
}

static void save_lines(const struct counts *counts, struct profile_writer *writer, int64_t part)
{
    g_autoptr(GArray) lines = g_array_new(false, true, sizeof(struct line_count));
    add_instructions(counts, lines);
    add_accesses(counts, lines);
    for (uint32_t id = 1; id < lines->len; id++) {
        const struct line_count *line = &g_array_index(lines, struct line_count, id);
        if (!line->is_used)
            continue;
        const struct source_position *position = places_get(counts->process->places, id)->position;
        profile_insert(writer, "line_counts", sql_integer(part), sql_integer(id),
                       position && position->line ? sql_integer(line->executions) : sql_null(),
                       sql_integer(line->instructions), sql_integer(line->accesses[0]),
                       sql_integer(line->accesses[1]), sql_integer(line->bytes[0]),
                       sql_integer(line->bytes[1]), sql_integer(line->is_optimised));
    }
}

/* One line often calls a function from several exits. */
struct call_row {
    uint32_t site, callee;
    uint64_t calls, outermost, nested;
};

struct call_rows {
    const struct code *code;
    GArray *rows;
    struct tally numbers; /* by callee and site, from 1 */
};

static void add_arc(const struct call_arc *arc, void *context)
{
    struct call_rows *calls = context;
    uint32_t site = arc->exit ? code_last_instruction(calls->code, arc->exit)->place : 0;
    uint64_t *number = tally_at(&calls->numbers, tally_pair(arc->callee, site));
    if (!*number)
        *number = g_array_append_vals(calls->rows, &(struct call_row){.site = site}, 1)->len;
    struct call_row *row = &g_array_index(calls->rows, struct call_row, *number - 1);
    row->callee = arc->callee;
    row->calls += arc->calls;
    row->outermost += arc->costs[0];
    row->nested += arc->costs[COST_WIDTH];
}

static void save_calls(struct counts *counts, struct profile_writer *writer, int64_t part)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct call_row));
    struct call_rows calls = {.code = &counts->process->code, .rows = rows};
    tally_init(&calls.numbers);
    call_costs_visit(&counts->calls, &counts->counted, add_arc, &calls);
    tally_deinit(&calls.numbers);
    for (guint i = 0; i < rows->len; i++) {
        const struct call_row *row = &g_array_index(rows, struct call_row, i);
        profile_insert(writer, "calls", sql_integer(part), sql_nonzero(row->site),
                       sql_integer(row->callee), sql_integer(row->calls),
                       sql_integer(row->outermost + row->nested), sql_integer(row->outermost));
    }
}

static void counts_save_part(struct analysis *analysis, struct profile_writer *writer, int64_t part)
{
    save_lines((struct counts *)analysis, writer, part);
    save_calls((struct counts *)analysis, writer, part);
}

static void counts_save_tables(struct analysis *analysis, struct profile_writer *writer)
{
    struct counts *counts = (struct counts *)analysis;
    code_lines_save(counts->process, counts->modules, counts->all_lines, writer);
}

static void counts_zero(struct analysis *analysis)
{
    struct counts *counts = (struct counts *)analysis;
    call_costs_zero(&counts->calls, &counts->counted);
    tally_clear(&counts->jumps);
    tally_clear(&counts->transfers);
}

const struct analysis_kind counts_analysis = {
    .name = "counts",
    .options =
        (const struct analysis_option[]){
            {"all-lines", NULL, "List the functions that never ran even in a very large binary"},
            {0},
        },
    .create = counts_create,
    .consume = counts_consume,
    .change = counts_change,
    .save_part = counts_save_part,
    .save_tables = counts_save_tables,
    .zero = counts_zero,
    .destroy = counts_destroy,
};
