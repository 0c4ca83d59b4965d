#include "profile/reader.h"

#include "base/text.h"

#include <sqlite3.h>
#include <string.h>

/* Files that agree in this many last components are shown with their whole path. */
#define SHORT_PATH_COMPONENTS 6
#define BYTE_ORDER_MARK "\ufeff"

bool profile_check(const struct profile *profile, GError **error)
{
    return !profile->damage || fail_damaged(error, profile->path, profile->damage);
}

/* Every dictionary's row begins with its id. */
static int64_t id_at(const void *rows, size_t size, size_t index)
{
    return *(const int64_t *)((const char *)rows + index * size);
}

static size_t find_index(const void *rows, size_t count, size_t size, int64_t id)
{
    if (id == NO_NUMBER)
        return 0;
    /* Ids usually count from 1 without gaps, and then the row itself need not be touched. */
    if (id > 0 && (uint64_t)id < count && id_at(rows, size, 1) == 1 &&
        id_at(rows, size, count - 1) == (int64_t)count - 1)
        return id;
    size_t low = 1, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (id_at(rows, size, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && id_at(rows, size, low) == id ? low : 0;
}

#define FIND(rows, count, id) (&(rows)[find_index(rows, count, sizeof *(rows), id)])

const struct profile_part *profile_part(const struct profile *profile, int64_t id)
{
    return FIND(profile->parts, profile->part_count, id);
}

const struct profile_function *profile_function(const struct profile *profile, int64_t id)
{
    return FIND(profile->functions, profile->function_count, id);
}

const struct profile_place *profile_place(const struct profile *profile, int64_t id)
{
    return FIND(profile->places, profile->place_count, id);
}

const struct profile_type *profile_type(const struct profile *profile, int64_t id)
{
    return FIND(profile->types, profile->type_count, id);
}

const struct profile_field *profile_field(const struct profile *profile, int64_t id)
{
    return FIND(profile->fields, profile->field_count, id);
}

const struct profile_object *profile_object(const struct profile *profile, int64_t id)
{
    return FIND(profile->objects, profile->object_count, id);
}

static const struct profile_binary *scan_binary(struct scan *scan, int column)
{
    return FIND(scan->profile->binaries, scan->profile->binary_count, scan_number(scan, column));
}

static const struct profile_file *scan_file(struct scan *scan, int column)
{
    return FIND(scan->profile->files, scan->profile->file_count, scan_number(scan, column));
}

static int64_t scan_line(struct scan *scan, int column)
{
    int64_t line = scan_count(scan, column);
    return line > 0 && line <= INT32_MAX ? line : NO_NUMBER;
}

/* For a column that is declared NOT NULL, which a hostile file need not respect. */
static const char *scan_required_text(struct scan *scan, int column)
{
    const char *text = scan_text(scan, column);
    return text || !scan->on_row ? text : g_intern_static_string("");
}

static void read_process(struct scan *scan, void *row)
{
    const char *command = scan_text(scan, 3), *architecture = scan_text(scan, 4);
    *(struct profile_process *)row = (struct profile_process){
        .pid = scan_count(scan, 1),
        .parent_pid = scan_number(scan, 2),
        .command = command ? command : g_intern_static_string(""),
        .architecture = architecture ? architecture : g_intern_static_string(""),
        .threads = scan_count(scan, 5),
        .complete = scan_count(scan, 6),
        .note = scan_text(scan, 7),
    };
}

static void read_part(struct scan *scan, void *row)
{
    const struct profile *profile = scan->profile;
    *(struct profile_part *)row = (struct profile_part){
        .process = FIND(profile->processes, profile->process_count, scan_number(scan, 1)),
        .number = scan_number(scan, 2),
        .label = scan_text(scan, 3),
        .cause = scan_text(scan, 4),
        .instructions = scan_count(scan, 5),
        .reads = scan_count(scan, 6),
        .writes = scan_count(scan, 7),
        .bytes_read = scan_count(scan, 8),
        .bytes_written = scan_count(scan, 9),
    };
}

static void read_binary(struct scan *scan, void *row)
{
    *(struct profile_binary *)row = (struct profile_binary){
        .path = scan_required_text(scan, 1),
        .build_id = scan_text(scan, 2),
        .own = scan_count(scan, 3),
        .has_lines = scan_count(scan, 4),
        .note = scan_text(scan, 5),
    };
}

static void read_file(struct scan *scan, void *row)
{
    *(struct profile_file *)row = (struct profile_file){
        .path = scan_required_text(scan, 1),
        .own = scan_count(scan, 2),
    };
}

static void read_function(struct scan *scan, void *row)
{
    *(struct profile_function *)row = (struct profile_function){
        .binary = scan_binary(scan, 1),
        .name = scan_text(scan, 2),
        .symbol = scan_text(scan, 3),
        .file = scan_file(scan, 4),
        .line = scan_line(scan, 5),
        .binary_offset = scan_number(scan, 6),
    };
}

static void read_place(struct scan *scan, void *row)
{
    const struct profile_file *file = scan_file(scan, 3);
    *(struct profile_place *)row = (struct profile_place){
        .binary = scan_binary(scan, 1),
        .function = profile_function(scan->profile, scan_number(scan, 2)),
        .file = file,
        .line = file->path ? scan_line(scan, 4) : NO_NUMBER,
        .binary_offset = scan_number(scan, 5),
        .via = scan_text(scan, 6),
        .host = profile_function(scan->profile, scan_number(scan, 7)),
        .own = scan_count(scan, 8),
    };
}

static void read_type(struct scan *scan, void *row)
{
    *(struct profile_type *)row = (struct profile_type){
        .name = scan_required_text(scan, 1),
        .size = scan_number(scan, 2),
    };
}

static void read_field(struct scan *scan, void *row)
{
    *(struct profile_field *)row = (struct profile_field){
        .type = profile_type(scan->profile, scan_number(scan, 1)),
        .name = scan_text(scan, 2),
        .type_name = scan_text(scan, 3),
        .offset = scan_number(scan, 4),
        .size = scan_number(scan, 5),
        .extent = scan_number(scan, 6),
    };
}

static void read_object(struct scan *scan, void *row)
{
    *(struct profile_object *)row = (struct profile_object){
        .kind = scan_required_text(scan, 1),
        .name = scan_required_text(scan, 2),
        .type = profile_type(scan->profile, scan_number(scan, 3)),
        .is_array = scan_count(scan, 4),
        .type_inferred = scan_count(scan, 5),
        .function = profile_function(scan->profile, scan_number(scan, 6)),
        .site = profile_place(scan->profile, scan_number(scan, 7)),
        .call_stack = scan_text(scan, 8),
        .defined_in = scan_text(scan, 9),
    };
}

static void *load_dictionary(struct profile *profile, const char *table, const char *columns,
                             void (*read_row)(struct scan *, void *), size_t size, size_t *count)
{
    g_autofree char *select = g_strdup_printf("SELECT id, %s FROM %s ORDER BY id", columns, table);
    g_autoptr(Scan) scan = profile_scan(profile, select);
    GArray *rows = g_array_new(FALSE, FALSE, size);
    do { /* once before the first row, which makes the unknown row */
        g_array_set_size(rows, rows->len + 1);
        void *row = rows->data + (rows->len - 1) * size;
        read_row(scan, row);
        *(int64_t *)row = scan->on_row ? scan_number(scan, 0) : 0;
    } while (scan_next(scan));
    *count = rows->len;
    return g_array_free(rows, FALSE);
}

#define LOAD(table, row, columns)                                                                  \
    (profile->table = load_dictionary(profile, #table, columns, read_##row,                        \
                                      sizeof *profile->table, &profile->row##_count))

static void load_settings(struct profile *profile)
{
    g_autoptr(Scan) scan = profile_scan(profile, "SELECT key, value FROM settings ORDER BY key");
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(struct profile_setting));
    while (scan_next(scan)) {
        struct profile_setting setting = {scan_required_text(scan, 0), scan_text(scan, 1)};
        g_array_append_val(settings, setting);
    }
    profile->setting_count = settings->len;
    profile->settings = (struct profile_setting *)g_array_free(settings, FALSE);
}

/* Only references to earlier rows are followed, so no chain can be a cycle. */
static void link_inlined_places(struct profile *profile)
{
    g_autoptr(Scan) scan =
        profile_scan(profile, "SELECT id, inlined_at FROM places WHERE inlined_at IS NOT NULL");
    while (scan_next(scan)) {
        struct profile_place *place =
            FIND(profile->places, profile->place_count, scan_number(scan, 0));
        const struct profile_place *caller = profile_place(profile, scan_number(scan, 1));
        if (caller != profile->places && caller < place)
            place->inlined_at = caller;
    }
    for (size_t i = 0; i < profile->place_count; i++) {
        struct profile_place *place = &profile->places[i];
        place->outermost = place->inlined_at ? place->inlined_at->outermost : place;
    }
}

static void shorten_paths(struct profile *profile)
{
    for (size_t i = 1; i < profile->file_count; i++)
        profile->files[i].short_path = profile->files[i].path;
    for (int count = SHORT_PATH_COMPONENTS; count > 0; count--) {
        /* From each ending to the one path that has it, or to null if several do. */
        g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 1; i < profile->file_count; i++) {
            const char *path = profile->files[i].path, *ending = path_last_components(path, count);
            void *owner;
            bool shared =
                g_hash_table_lookup_extended(owners, ending, NULL, &owner) && owner != path;
            g_hash_table_insert(owners, (char *)ending, shared ? NULL : (char *)path);
        }
        for (size_t i = 1; i < profile->file_count; i++) {
            const char *ending = path_last_components(profile->files[i].path, count);
            if (g_hash_table_lookup(owners, ending))
                profile->files[i].short_path = ending;
        }
    }
    for (size_t i = 1; i < profile->file_count; i++)
        profile->files[i].short_path = g_intern_string(profile->files[i].short_path);
}

static void free_source(void *lines)
{
    if (lines)
        g_ptr_array_unref(lines);
}

struct profile *profile_open(const char *path, GError **error)
{
    sqlite3 *database = profile_open_database(path, error);
    if (!database)
        return NULL;
    g_autoptr(Profile) profile = g_new0(struct profile, 1);
    profile->path = g_strdup(path);
    profile->database = database;
    profile->sources = g_hash_table_new_full(NULL, NULL, NULL, free_source);

    load_settings(profile);
    LOAD(processes, process, "pid, parent_pid, command, architecture, threads, complete, note");
    LOAD(parts, part,
         "process, number, label, cause, instructions, reads, writes, bytes_read, bytes_written");
    LOAD(binaries, binary, "path, build_id, own, has_lines, note");
    LOAD(files, file, "path, own");
    LOAD(functions, function, "binary, name, symbol, file, line, binary_offset");
    LOAD(places, place, "binary, function, file, line, binary_offset, via, host, own");
    LOAD(types, type, "name, size");
    LOAD(fields, field, "type, name, type_name, offset, size, extent");
    LOAD(objects, object,
         "kind, name, type, is_array, type_inferred, function, site, call_stack, defined_in");
    link_inlined_places(profile);
    shorten_paths(profile);
    return profile_check(profile, error) ? g_steal_pointer(&profile) : NULL;
}

void profile_close(struct profile *profile)
{
    if (!profile)
        return;
    sqlite3_close(profile_database(profile));
    g_hash_table_unref(profile->sources);
    void *owned[] = {profile->path,   profile->damage,   profile->settings, profile->processes,
                     profile->parts,  profile->binaries, profile->files,    profile->functions,
                     profile->places, profile->types,    profile->fields,   profile->objects};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        g_free(owned[i]);
    g_free(profile);
}

const char *profile_setting(const struct profile *profile, const char *key)
{
    for (size_t i = 0; i < profile->setting_count; i++)
        if (g_str_equal(profile->settings[i].key, key))
            return profile->settings[i].value;
    return NULL;
}

bool profile_has_analysis(const struct profile *profile, const char *analysis)
{
    const char *list = profile_setting(profile, "analyses");
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 0);
    return g_strv_contains((const char *const *)names, analysis);
}

/* As UTF-8, or null. */
static char *read_source(struct profile *profile, const struct profile_file *file)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(profile_database(profile),
                                    "SELECT text FROM files WHERE id = ?", -1, &statement, NULL);
    if (status == SQLITE_OK) {
        sqlite3_bind_int64(statement, 1, file->id);
        status = sqlite3_step(statement);
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        profile_note_damage(profile);
    const char *bytes = status == SQLITE_ROW ? sqlite3_column_blob(statement, 0) : NULL;
    char *text = bytes ? g_utf8_make_valid(bytes, sqlite3_column_bytes(statement, 0)) : NULL;
    sqlite3_finalize(statement);
    return text;
}

static GPtrArray *load_source(struct profile *profile, const struct profile_file *file)
{
    g_autofree char *text = read_source(profile, file);
    if (!text)
        return NULL;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    size_t mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    /* As for a compiler, a line ends with LF, CRLF or CR. */
    for (const char *rest = text + mark; *rest;) {
        size_t length = strcspn(rest, "\r\n");
        g_ptr_array_add(lines, g_strndup(rest, length));
        rest += length;
        rest += *rest == '\r';
        rest += *rest == '\n';
    }
    return lines;
}

const GPtrArray *profile_source(struct profile *profile, const struct profile_file *file)
{
    if (file->path && !g_hash_table_contains(profile->sources, file))
        g_hash_table_insert(profile->sources, (void *)file, load_source(profile, file));
    return g_hash_table_lookup(profile->sources, file);
}

const char *profile_source_line(struct profile *profile, const struct profile_file *file,
                                int64_t line)
{
    const GPtrArray *lines = line > 0 ? profile_source(profile, file) : NULL;
    return lines && line <= lines->len ? lines->pdata[line - 1] : NULL;
}
