#include "views/layout.h"

#include "views/data.h"

#include <stdlib.h>

#define COUNTS (LAYOUT_COLUMN_COUNT - LAYOUT_READS)

static const struct column columns[] = {
    [LAYOUT_TYPE_ROW] = {"type_row", NULL, COLUMN_POINTER, .role = ROLE_KEY},
    [LAYOUT_TYPE] = {"type", NULL, COLUMN_NAME, .role = ROLE_KEY},
    [LAYOUT_TYPE_SIZE] = {"type_size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_FIELD] = {"field", NULL, COLUMN_NAME, .role = ROLE_KEY},
    [LAYOUT_FIELD_TYPE] = {"field_type", NULL, COLUMN_NAME, .role = ROLE_DETAIL},
    [LAYOUT_OFFSET] = {"offset", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_SIZE] = {"size", NULL, COLUMN_INTEGER, .role = ROLE_KEY},
    [LAYOUT_CACHE_LINE] = {"cache_line", NULL, COLUMN_INTEGER, .role = ROLE_DETAIL},
    [LAYOUT_PADDING] = {"padding", NULL, COLUMN_BOOLEAN, .role = ROLE_KEY},
    [LAYOUT_USED] = {"used", NULL, COLUMN_BOOLEAN, .role = ROLE_DETAIL},
    [LAYOUT_READS] = {"reads", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [LAYOUT_WRITES] = {"writes", NULL, COLUMN_COUNT, .role = ROLE_MEASURE},
    [LAYOUT_BYTES_READ] = {"bytes_read", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
    [LAYOUT_BYTES_WRITTEN] = {"bytes_written", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
};

struct member_counts {
    const struct profile_field *field;
    int64_t counts[COUNTS];
};

struct struct_counts {
    const struct profile_type *type;
    int64_t bytes;
    GPtrArray *members; /* struct member_counts */
};

static int compare_structs(const void *left, const void *right)
{
    const struct struct_counts *a = left, *b = right;
    return compare_numbers(b->bytes, a->bytes) ?: compare_texts(a->type->name, b->type->name) ?:
           compare_numbers(a->type->id, b->type->id);
}

static int64_t end_of(const struct profile_field *field)
{
    return add_counts(field->offset, field->size);
}

/* A union comes before its members, which keep the order of their declaration. */
static int compare_members(const void *left, const void *right)
{
    const struct profile_field *a = (*(struct member_counts *const *)left)->field;
    const struct profile_field *b = (*(struct member_counts *const *)right)->field;
    return compare_numbers(a->offset, b->offset) ?: compare_numbers(a->id, b->id);
}

static void add_layout_row(struct table *table, const struct profile_type *type,
                           const struct member_counts *member, bool is_used)
{
    const struct profile_field *field = member->field;
    union cell row[LAYOUT_COLUMN_COUNT] = {
        [LAYOUT_TYPE_ROW].pointer = type,
        [LAYOUT_TYPE].text = type->name,
        [LAYOUT_TYPE_SIZE].number = type->size,
        [LAYOUT_FIELD].text = field->name,
        [LAYOUT_FIELD_TYPE].text = field->type_name,
        [LAYOUT_OFFSET].number = field->offset,
        [LAYOUT_SIZE].number = field->size,
        [LAYOUT_CACHE_LINE].number = field->offset / LAYOUT_LINE_BYTES,
        [LAYOUT_PADDING].number = !field->id,
        [LAYOUT_USED].number = is_used,
    };
    for (int i = 0; i < COUNTS; i++)
        row[LAYOUT_READS + i].number = member->counts[i];
    table_add(table, row);
}

static void add_padding(struct table *table, const struct profile_type *type, int64_t start,
                        int64_t end)
{
    if (start >= end)
        return;
    struct profile_field padding = {.offset = start, .size = end - start};
    add_layout_row(table, type, &(struct member_counts){.field = &padding}, false);
}

static void add_struct(struct table *table, const struct struct_counts *counts)
{
    g_ptr_array_sort(counts->members, compare_members);
    /* The members of an array of structs are listed once, and its other elements are no padding. */
    int64_t end = 0, copies_end = 0, used_end = 0;
    for (guint i = 0; i < counts->members->len; i++) {
        const struct member_counts *member = counts->members->pdata[i];
        const struct profile_field *field = member->field;
        add_padding(table, counts->type, field->offset < copies_end ? end : MAX(end, copies_end),
                    field->offset);
        /* Accesses that fit several members of a union count for the union. */
        bool has_bytes = member->counts[2] || member->counts[3];
        add_layout_row(table, counts->type, member, has_bytes || field->offset < used_end);
        used_end = has_bytes && i + 1 < counts->members->len && end <= field->offset ? end_of(field)
                                                                                     : used_end;
        end = MAX(end, end_of(field));
        copies_end = MAX(copies_end, add_counts(field->offset, MAX(field->extent, 0)));
    }
    add_padding(table, counts->type, MAX(end, copies_end), counts->type->size);
}

struct table *layouts_create(const struct report *report)
{
    const struct profile *profile = report->query->profile;
    g_autofree struct member_counts *members = g_new0(struct member_counts, profile->field_count);
    g_autofree struct struct_counts *structs = g_new0(struct struct_counts, profile->type_count);
    for (size_t i = 0; i < report->table->row_count; i++) {
        const union cell *row = table_row(report->table, i);
        const struct profile_field *field = row[DATA_MEMBER].pointer;
        int64_t *counts = members[field - profile->fields].counts;
        for (int k = 0; k < COUNTS; k++)
            counts[k] = add_counts(counts[k], k < 2 ? data_touches(row, DATA_READS + k)
                                                    : row[DATA_READS + k].number);
        struct struct_counts *owner = &structs[field->type - profile->types];
        owner->bytes = add_counts(owner->bytes, field->name ? row[DATA_BYTES].number : 0);
    }
    for (size_t i = 0; i < profile->type_count; i++) {
        structs[i].type = &profile->types[i];
        structs[i].members = g_ptr_array_new();
    }
    for (size_t i = 1; i < profile->field_count; i++) {
        const struct profile_field *field = members[i].field = &profile->fields[i];
        if (field->offset >= 0 && field->size >= 0)
            g_ptr_array_add(structs[field->type - profile->types].members, &members[i]);
    }

    qsort(structs, profile->type_count, sizeof *structs, compare_structs);
    struct table *table = table_create(columns, LAYOUT_COLUMN_COUNT);
    for (size_t i = 0; i < profile->type_count; i++) {
        if (structs[i].bytes && structs[i].type->id)
            add_struct(table, &structs[i]);
        g_ptr_array_unref(structs[i].members);
    }
    table_merge(table);
    return table;
}
