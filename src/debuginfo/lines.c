#include "debuginfo/lines.h"

#include "debuginfo/die.h"

/* A unit's rows are in order of address. Unlike other spans they may be empty. */
struct row {
    struct span span;
    uint32_t line;
    uint32_t file : 31;
    uint32_t is_statement : 1;
};

/* Rows for contiguous code, which the linker keeps or discards as a whole. */
struct sequence {
    struct span span;
    size_t first_row, row_count;
};

/* The state machine of section 6.2 of the DWARF 5 standard. */
struct line_machine {
    struct cursor program, operand_counts;
    unsigned instruction_size, line_range, first_special_opcode;
    int line_base;
    struct row initial, current;
    GArray *rows, *sequences;
    size_t first_row; /* of the sequence being decoded */
};

static bool read_header(struct line_machine *machine, struct cursor section)
{
    size_t offset_size = 4;
    uint64_t length = cursor_unsigned(&section, offset_size);
    if (length == DWARF3_LENGTH_64_BIT) {
        offset_size = 8;
        length = cursor_unsigned(&section, offset_size);
    }
    machine->program = cursor_take(&section, length);
    uint64_t version = cursor_unsigned(&machine->program, 2);
    if (version >= 5)
        cursor_take(&machine->program, 2); /* sizes of an address and a segment selector */
    uint64_t header_length = cursor_unsigned(&machine->program, offset_size);
    struct cursor header = cursor_take(&machine->program, header_length);

    machine->instruction_size = cursor_unsigned(&header, 1);
    if (version >= 4)
        cursor_take(&header, 1); /* operations per instruction, for VLIW machines */
    machine->initial = machine->current =
        (struct row){.file = 1, .line = 1, .is_statement = cursor_unsigned(&header, 1) != 0};
    machine->line_base = (int)sign_extend(cursor_unsigned(&header, 1), 8);
    machine->line_range = cursor_unsigned(&header, 1);
    machine->first_special_opcode = cursor_unsigned(&header, 1);
    machine->operand_counts = header;
    return version >= 2 && version <= 5 && machine->line_range > 0;
}

static void advance(struct line_machine *machine, uint64_t instructions)
{
    machine->current.span.start += instructions * machine->instruction_size;
}

static void end_sequence(struct line_machine *machine, const struct binary *binary)
{
    struct sequence sequence = {.first_row = machine->first_row,
                                .row_count = machine->rows->len - machine->first_row};
    sequence.span.start = sequence.span.end = machine->current.span.start;
    for (size_t i = machine->rows->len; i-- > sequence.first_row;) {
        struct span *span = &g_array_index(machine->rows, struct row, i).span;
        span->end = sequence.span.start;
        sequence.span.start = span->start = MIN(span->start, span->end);
    }
    if (binary_has_code_at(binary, sequence.span.start))
        g_array_append_val(machine->sequences, sequence);
    machine->first_row = machine->rows->len;
    machine->current = machine->initial;
}

static void run_extended(struct line_machine *machine, const struct binary *binary)
{
    uint64_t length = cursor_leb128(&machine->program, false);
    struct cursor operands = cursor_take(&machine->program, length);
    uint64_t opcode = cursor_unsigned(&operands, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(machine, binary);
    else if (opcode == DW_LNE_set_address)
        machine->current.span.start = cursor_unsigned(&operands, cursor_left(&operands));
}

static void skip_operands(struct line_machine *machine, unsigned opcode)
{
    struct cursor counts = machine->operand_counts;
    cursor_take(&counts, opcode - 1);
    for (uint64_t count = cursor_unsigned(&counts, 1); count > 0; count--)
        cursor_leb128(&machine->program, false);
}

static void run_instruction(struct line_machine *machine, const struct binary *binary)
{
    struct cursor *program = &machine->program;
    struct row *row = &machine->current;
    unsigned opcode = cursor_unsigned(program, 1);
    if (opcode >= machine->first_special_opcode) {
        unsigned special = opcode - machine->first_special_opcode;
        advance(machine, special / machine->line_range);
        row->line += machine->line_base + special % machine->line_range;
        g_array_append_vals(machine->rows, row, 1);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(machine, binary);
        break;
    case DW_LNS_copy:
        g_array_append_vals(machine->rows, row, 1);
        break;
    case DW_LNS_advance_pc:
        advance(machine, cursor_leb128(program, false));
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - machine->first_special_opcode) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        row->span.start += cursor_unsigned(program, 2);
        break;
    case DW_LNS_advance_line:
        row->line += cursor_leb128(program, true);
        break;
    case DW_LNS_set_file:
        row->file = cursor_leb128(program, false);
        break;
    case DW_LNS_negate_stmt:
        row->is_statement = !row->is_statement;
        break;
    default:
        skip_operands(machine, opcode);
    }
}

static struct cursor line_section(struct binary *binary)
{
    struct section section;
    /* Opening the DWARF inflates the section. */
    if (!binary_dwarf(binary) ||
        !elf_file_section_named(debug_files_main(binary->debug_files), ".debug_line", &section))
        return (struct cursor){0};
    return section_bytes(&section);
}

uint64_t binary_line_table_size(struct binary *binary)
{
    struct cursor bytes = line_section(binary);
    return cursor_left(&bytes);
}

static struct cursor find_program(struct binary *binary, struct unit *unit)
{
    uint64_t offset;
    if (!die_number(&unit->skeleton, DW_AT_stmt_list, &offset))
        return (struct cursor){0};
    struct cursor bytes = line_section(binary);
    cursor_take(&bytes, offset);
    return bytes;
}

static GArray *get_rows(struct binary *binary, struct unit *unit)
{
    if (unit->rows)
        return unit->rows;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    g_autoptr(GArray) sequences = g_array_new(false, false, sizeof(struct sequence));
    struct line_machine machine = {.rows = rows, .sequences = sequences};
    if (read_header(&machine, find_program(binary, unit)))
        while (cursor_left(&machine.program))
            run_instruction(&machine, binary);

    spans_sort(sequences);
    unit->rows = g_array_sized_new(false, false, sizeof(struct row), rows->len);
    for (size_t i = 0; i < sequences->len; i++) {
        const struct sequence *sequence = &g_array_index(sequences, struct sequence, i);
        for (size_t j = 0; j < sequence->row_count; j++) {
            const struct row *row = &g_array_index(rows, struct row, sequence->first_row + j);
            if (row->span.start >= sequence->span.start && row->span.start < sequence->span.end)
                g_array_append_vals(unit->rows, row, 1);
        }
    }
    return unit->rows;
}

bool unit_line_at(struct binary *binary, struct unit *unit, uint64_t address, const char **file_ret,
                  uint32_t *line_ret)
{
    const struct row *row = spans_find(get_rows(binary, unit), address);
    const char *file = row && row->line != 0 ? unit_file(unit, row->file) : NULL;
    if (!file)
        return false;
    *file_ret = file;
    *line_ret = row->line;
    return true;
}

static void visit_rows(struct binary *binary, struct unit *unit, struct span span,
                       line_visitor *visit, void *context)
{
    GArray *rows = get_rows(binary, unit);
    for (size_t i = span.start ? spans_rank(rows, span.start - 1) : 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->span.start >= span.end)
            break;
        struct line_row result = {row->span.start, row->span.end, unit_file(unit, row->file),
                                  row->line, row->is_statement};
        if (result.file)
            visit(&result, context);
    }
}

void binary_visit_lines(struct binary *binary, uint64_t start, uint64_t end, line_visitor *visit,
                        void *context)
{
    GArray *spans = units_spans(binary);
    for (size_t i = MAX(spans_rank(spans, start), 1) - 1; i < spans->len; i++) {
        const struct unit_span *next = &g_array_index(spans, struct unit_span, i);
        if (next->span.start >= end)
            break;
        struct span shared = {MAX(start, next->span.start), MIN(end, next->span.end)};
        if (shared.start < shared.end)
            visit_rows(binary, next->unit, shared, visit, context);
    }
}
