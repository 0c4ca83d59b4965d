#include "viewer/encoder.h"

#include "base/text.h"
#include "views/present.h"

#include <inttypes.h>
#include <string.h>

#define LONGEST_TEXT 2000
#define SHORT_NAME_WIDTH 80
#define SHORT_TYPE_LENGTH 32
#define MOST_MEMBERS 1000
/* Enough for the keys, numbers and punctuation of one entry. */
#define PLACE_SIZE 56
#define RECORD_SIZE 112

static const char *const dictionary_names[DICTIONARY_COUNT] = {
    "strings", "files", "places", "members", "types", "objects",
};

static void group_members(struct encoder *encoder)
{
    const struct profile *profile = encoder->query->profile;
    encoder->members_of_types = g_new0(GPtrArray *, profile->type_count);
    for (size_t i = 1; i < profile->field_count; i++) {
        GPtrArray **members = &encoder->members_of_types[profile->fields[i].type - profile->types];
        if (!*members)
            *members = g_ptr_array_new();
        if ((*members)->len < MOST_MEMBERS)
            g_ptr_array_add(*members, &profile->fields[i]);
    }
}

static void find_hosts(struct encoder *encoder)
{
    const struct profile *profile = encoder->query->profile;
    encoder->hosts = g_new0(const struct profile_function *, profile->function_count);
    for (size_t i = profile->place_count; i-- > 1;)
        encoder->hosts[profile->places[i].function - profile->functions] = profile->places[i].host;
    for (size_t i = 1; i < profile->place_count; i++)
        encoder->hosts[profile->places[i].host - profile->functions] = NULL;
}

struct encoder *encoder_create(struct query *query, json_object *page)
{
    struct encoder *encoder = g_new0(struct encoder, 1);
    encoder->query = query;
    for (int kind = 0; kind < DICTIONARY_COUNT; kind++) {
        encoder->dictionaries[kind] = (struct dictionary){
            g_ptr_array_new(),
            g_hash_table_new(NULL, NULL),
            json_object_new_array(),
        };
        json_object_object_add(page, dictionary_names[kind], encoder->dictionaries[kind].entries);
    }
    encoder->representatives = g_hash_table_new(NULL, NULL);
    group_members(encoder);
    find_hosts(encoder);
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    for (int kind = 0; kind < DICTIONARY_COUNT; kind++) {
        g_ptr_array_unref(encoder->dictionaries[kind].keys);
        g_hash_table_unref(encoder->dictionaries[kind].indices);
    }
    for (size_t i = 0; i < encoder->query->profile->type_count; i++)
        g_clear_pointer(&encoder->members_of_types[i], g_ptr_array_unref);
    g_free(encoder->members_of_types);
    g_hash_table_unref(encoder->representatives);
    g_free(encoder->hosts);
    g_free(encoder);
}

size_t encoded_size(const char *text)
{
    size_t size = sizeof "\"\",";
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        size += *byte == '\t' || *byte == '"' || *byte == '\\' ? 2
                : *byte < ' ' || *byte == '<'                  ? strlen("\\u0000")
                                                               : 1;
    return size;
}

json_object *encode_text(struct encoder *encoder, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *cut = strlen(text) > LONGEST_TEXT ? text_cut_end(text, LONGEST_TEXT) : NULL;
    encoder->size += encoded_size(cut ?: text);
    return json_object_new_string(cut ?: text);
}

json_object *encode_sentences(struct encoder *encoder, const GPtrArray *sentences)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < sentences->len; i++)
        json_object_array_add(array, encode_text(encoder, sentences->pdata[i]));
    return array;
}

static json_object *encode_number(int64_t number)
{
    return number == NO_NUMBER ? NULL : json_object_new_int64(number);
}

typedef json_object *entry_maker(struct encoder *encoder, const void *key);

/* The index of the key's entry; NO_NUMBER for a null key. What an entry refers to comes first. */
static int64_t index_of(struct encoder *encoder, enum dictionary_kind kind, const void *key,
                        entry_maker *make)
{
    if (!key)
        return NO_NUMBER;
    struct dictionary *dictionary = &encoder->dictionaries[kind];
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(dictionary->indices, key));
    if (!number) {
        json_object_array_add(dictionary->entries, make(encoder, key));
        g_ptr_array_add(dictionary->keys, (void *)key);
        number = dictionary->keys->len;
        g_hash_table_insert(dictionary->indices, (void *)key, GSIZE_TO_POINTER(number));
    }
    return (int64_t)number - 1;
}

static json_object *make_string(struct encoder *encoder, const void *text)
{
    return encode_text(encoder, text);
}

static int64_t string_index(struct encoder *encoder, const char *text)
{
    return index_of(encoder, DICTIONARY_STRINGS, g_intern_string(text), make_string);
}

static json_object *make_file(struct encoder *encoder, const void *key)
{
    const struct profile_file *file = key;
    json_object *entry = json_object_new_object();
    json_object_object_add(entry, "path", encode_text(encoder, file->path));
    json_object_object_add(entry, "name", encode_text(encoder, file->short_path));
    encoder->size += RECORD_SIZE;
    return entry;
}

/* "lexer::get" for "int ns::lexer<char>::get()": as much of a name as tells it at a glance. */
static char *brief_name(const char *name)
{
    g_autofree char *bare = name_without_parameters(name);
    g_autofree char *plain = name_without_templates(bare, "");
    if (g_str_has_suffix(plain, "}::operator()")) /* a lambda says more by where it is */
        plain[strlen(plain) - strlen("::operator()")] = '\0';
    const char *start = plain + strlen(plain);
    for (int depth = 0, scopes = 0; start > plain; start--) {
        depth += (strchr(")}", start[-1]) != NULL) - (strchr("({", start[-1]) != NULL);
        if (depth == 0 && start > plain + 1 && start[-1] == ':' && start[-2] == ':' &&
            ++scopes == 2)
            break;
    }
    return text_cut_end(start, SHORT_NAME_WIDTH);
}

/* Never a location with a host of its own, so that entries cannot refer to each other. */
static const struct location *host_of(struct encoder *encoder, const struct location *location)
{
    const struct profile_function *functions = encoder->query->profile->functions;
    const struct profile_function *function = encoder->hosts[location->function - functions];
    if (location->grain != GRAIN_FUNCTION || !function)
        return NULL;
    const struct location *host = query_locate_function(encoder->query, function);
    return encoder->hosts[host->function - functions] ? NULL : host;
}

static int64_t place_index(struct encoder *encoder, const struct location *location);

static json_object *make_place(struct encoder *encoder, const void *key)
{
    const struct location *location = key;
    g_autofree char *where = location_where(location);
    g_autofree char *name = location_name(location);
    g_autofree char *short_name = brief_name(name);
    const struct location *function =
        location->grain == GRAIN_LINE ? query_locate_function(encoder->query, location->function)
                                      : NULL;
    const int64_t numbers[] = {
        location->grain,
        index_of(encoder, DICTIONARY_FILES, location->file->path ? location->file : NULL,
                 make_file),
        location->line,
        string_index(encoder, name),
        string_index(encoder, short_name),
        string_index(encoder, where),
        string_index(encoder, location->via),
        place_index(encoder, function),
        place_index(encoder, host_of(encoder, location)),
    };
    json_object *entry = json_object_new_array_ext(G_N_ELEMENTS(numbers));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        json_object_array_add(entry, encode_number(numbers[i]));
    encoder->size += PLACE_SIZE;
    return entry;
}

static int64_t place_index(struct encoder *encoder, const struct location *location)
{
    return index_of(encoder, DICTIONARY_PLACES, location, make_place);
}

static json_object *make_record(struct encoder *encoder, int64_t id, const char *name)
{
    json_object *entry = json_object_new_object();
    json_object_object_add(entry, "id", encode_number(id));
    json_object_object_add(entry, "name", encode_text(encoder, name));
    encoder->size += RECORD_SIZE;
    return entry;
}

/* Reports give one row to the objects, or members, that are described alike, but each table may
 * name a different one of them. The first to be asked about stands for them all. */
G_GNUC_PRINTF(3, 4)
static const void *representative(struct encoder *encoder, const void *item, const char *format,
                                  ...)
{
    const void *first = g_hash_table_lookup(encoder->representatives, item);
    if (first)
        return first;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    void *key = (void *)g_intern_string(description);
    first = g_hash_table_lookup(encoder->representatives, key) ?: item;
    g_hash_table_insert(encoder->representatives, key, (void *)first);
    g_hash_table_insert(encoder->representatives, (void *)item, (void *)first);
    return first;
}

static json_object *make_member(struct encoder *encoder, const void *key)
{
    const struct profile_field *field = key;
    json_object *entry = make_record(encoder, field->id, field->name);
    json_object_object_add(entry, "type_name", encode_text(encoder, field->type_name));
    json_object_object_add(entry, "offset", encode_number(field->offset));
    json_object_object_add(entry, "size", encode_number(field->size));
    json_object_object_add(entry, "extent", encode_number(field->extent));
    return entry;
}

static int64_t member_index(struct encoder *encoder, const struct profile_field *field)
{
    if (!field || !field->id)
        return NO_NUMBER;
    field = representative(encoder, field, "member %p %p %" PRId64 " %" PRId64, field->type->name,
                           field->name, field->offset, field->size);
    return index_of(encoder, DICTIONARY_MEMBERS, field, make_member);
}

static json_object *make_type(struct encoder *encoder, const void *key)
{
    const struct profile_type *type = key;
    const GPtrArray *fields = encoder->members_of_types[type - encoder->query->profile->types];
    json_object *members = json_object_new_array();
    for (size_t i = 0; fields && i < fields->len; i++)
        json_object_array_add(members, encode_number(member_index(encoder, fields->pdata[i])));
    json_object *entry = make_record(encoder, type->id, type->name);
    json_object_object_add(entry, "size", encode_number(type->size));
    json_object_object_add(entry, "members", members);
    g_autofree char *plain = name_without_templates(type->name ?: "", "<…>");
    json_object_object_add(entry, "shortName",
                           encode_text(encoder, type->name && strlen(type->name) < SHORT_TYPE_LENGTH
                                                    ? type->name
                                                    : plain));
    return entry;
}

static json_object *make_object(struct encoder *encoder, const void *key)
{
    const struct profile_object *object = key;
    const struct profile_type *type = object->type->id ? object->type : NULL;
    const struct location *place = query_locate_object(encoder->query, object);
    const char *name = object_label(object) ?: "";
    /* The page shows the kind beside the name. */
    g_autofree char *short_name = g_str_has_prefix(name, "heap@") ? g_strdup(name + strlen("heap@"))
                                  : name[0] == '/'                ? g_strdup(path_base_name(name))
                                                                  : brief_name(name);
    json_object *entry = make_record(encoder, object->id, name);
    json_object_object_add(entry, "shortName", encode_text(encoder, short_name));
    json_object_object_add(entry, "kind", encode_text(encoder, object->kind));
    json_object_object_add(entry, "type",
                           encode_number(index_of(encoder, DICTIONARY_TYPES, type, make_type)));
    json_object_object_add(entry, "type_inferred", json_object_new_boolean(object->type_inferred));
    json_object_object_add(entry, "place", encode_number(place_index(encoder, place)));
    return entry;
}

static int64_t object_index(struct encoder *encoder, const struct profile_object *object)
{
    if (!object || !object->id)
        return NO_NUMBER;
    const struct location *origin = query_locate_object(encoder->query, object);
    object = representative(encoder, object, "object %p %p %p %p %zu", object->kind, object->name,
                            object->type->name, object->defined_in,
                            origin ? origin->identity : SIZE_MAX);
    return index_of(encoder, DICTIONARY_OBJECTS, object, make_object);
}

enum cell_kind {
    CELL_NUMBER,
    CELL_TEXT,
    CELL_PLACE,
    CELL_OBJECT,
    CELL_MEMBER,
};

static const char *const kind_names[] = {"number", "text", "place", "object", "member"};

struct taken_column {
    size_t column;
    enum cell_kind kind;
    const char *key;
};

static struct taken_column take_column(const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    if (column->type == COLUMN_PLACE) {
        g_autofree char *key = g_strconcat(column->key, "place", NULL);
        return (struct taken_column){index, CELL_PLACE, g_intern_string(key)};
    }
    if (column->type != COLUMN_POINTER)
        return (struct taken_column){index, column_is_text(column->type) ? CELL_TEXT : CELL_NUMBER,
                                     column->key};
    return (struct taken_column){
        index, g_str_equal(column->key, "member") ? CELL_MEMBER : CELL_OBJECT, column->key};
}

static GArray *take_columns(const struct table *table, const char *const *keys)
{
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(struct taken_column));
    g_array_append_vals(taken, &(struct taken_column){table->rank, CELL_NUMBER, "weight"}, 1);
    for (size_t i = 0; i < table->column_count; i++) {
        struct taken_column column = take_column(table, i);
        if (g_strv_contains(keys, column.key))
            g_array_append_val(taken, column);
    }
    return taken;
}

static int64_t cell_number(struct encoder *encoder, enum cell_kind kind, union cell cell)
{
    switch (kind) {
    case CELL_TEXT:
        return string_index(encoder, cell.text);
    case CELL_PLACE:
        return place_index(encoder, cell.location);
    case CELL_OBJECT:
        return object_index(encoder, cell.pointer);
    case CELL_MEMBER:
        return member_index(encoder, cell.pointer);
    default:
        return cell.number;
    }
}

static size_t number_size(int64_t number)
{
    /* Three bits make a digit at most. */
    return number == NO_NUMBER ? strlen("null,") : g_bit_storage(number) / 3 + 2;
}

static void describe_columns(const struct table *table, const GArray *taken, json_object *encoded)
{
    json_object *kinds = json_object_new_object(), *sums = json_object_new_object();
    for (size_t i = 0; i < taken->len; i++) {
        const struct taken_column *each = &g_array_index(taken, struct taken_column, i);
        const struct column *column = &table->columns[each->column];
        json_object_object_add(kinds, each->key, json_object_new_string(kind_names[each->kind]));
        int64_t sum = column->role == ROLE_MEASURE && !column->overlaps
                          ? table_sum(table, each->column)
                          : NO_NUMBER;
        if (sum != NO_NUMBER)
            json_object_object_add(sums, each->key, encode_number(sum));
    }
    json_object_object_add(encoded, "columns", kinds);
    json_object_object_add(encoded, "sums", sums);
}

json_object *encode_table(struct encoder *encoder, const struct table *table,
                          const char *const *keys, size_t limit, size_t *held)
{
    g_autoptr(GArray) taken = take_columns(table, keys);
    json_object *cells = json_object_new_array();
    size_t row = 0;
    for (; row < table->row_count && encoder->size < limit; row++) {
        for (size_t i = 0; i < taken->len; i++) {
            const struct taken_column *each = &g_array_index(taken, struct taken_column, i);
            int64_t number = cell_number(encoder, each->kind, table_row(table, row)[each->column]);
            json_object_array_add(cells, encode_number(number));
            encoder->size += number_size(number);
        }
    }
    if (held)
        *held = row;

    json_object *encoded = json_object_new_object();
    describe_columns(table, taken, encoded);
    json_object_object_add(encoded, "count", encode_number((int64_t)table->row_count));
    json_object_object_add(encoded, "cells", cells);
    encoder->size += (size_t)RECORD_SIZE * taken->len;
    return encoded;
}
