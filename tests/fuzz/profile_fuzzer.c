/* Feeds profiles to every command that reads one.
 *
 * An input is a profile. Two reserved bytes of its header, which SQLite ignores, choose the command
 * and its options. Changing bytes mostly tests SQLite's checks, so most mutations change a value or
 * a row through SQL instead. Files go into the current folder. */
#include "cli/commands.h"
#include "fuzzer.h"
#include "views/view.h"

#include <sqlite3.h>

#define COMMAND_BYTE 72
#define OPTION_BYTE 73
#define PICK(array, number) (array)[(number) % G_N_ELEMENTS(array)]

struct command {
    int (*run)(int argc, char **argv);
    char *line;
};

static GArray *commands;

static void add_command(int (*run)(int, char **), char *line)
{
    g_array_append_val(commands, ((struct command){run, line}));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    commands = g_array_new(false, false, sizeof(struct command));
    for (const struct view *const *view = view_list(); *view; view++)
        for (const char *const *by = (*view)->by; *by; by++) {
            const char *name = (*view)->name;
            add_command(command_report, g_strdup_printf("report %s --by %s -i input", name, *by));
            add_command(command_diff, g_strdup_printf("diff %s --by %s input seed", name, *by));
        }
    static const char *const formats[] = {"callgrind", "cachegrind", "cachegrind-data", "lcov",
                                          "dot"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        add_command(command_export,
                    g_strdup_printf("export --format %s -o output -i input", formats[i]));
    add_command(command_annotate, "annotate -i input");
    add_command(command_annotate, "annotate -i input sum");
    add_command(command_view, "view --no-open -o output -i input");
    add_command(command_diff, "diff seed input --threshold 5%");
    add_command(command_merge, "merge -o output input seed");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const options[] = {
        "",           " --format=json", " --format=csv",   " --top=all",  " --locals",
        " --focus=*", " --ignore=s*",   " --fold-inlined", " --part=all", " --process=*",
    };
    if (size <= OPTION_BYTE)
        return 0;
    g_file_set_contents_full("input", (const char *)data, size, G_FILE_SET_CONTENTS_NONE, 0600,
                             NULL);
    const struct command *command =
        &g_array_index(commands, struct command, data[COMMAND_BYTE] % commands->len);
    g_autofree char *line = g_strconcat(command->line, PICK(options, data[OPTION_BYTE]), NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    int count = g_strv_length(words);
    /* Parsing rearranges the array. */
    g_autofree char **argv = g_memdup2(words, (count + 1) * sizeof *words);
    command->run(count, argv);
    return 0;
}

/* The first column of a query's row that `random` picks; null if there is none. */
static char *pick_result(sqlite3 *database, GRand *random, const char *query)
{
    sqlite3_stmt *rows = NULL;
    sqlite3_prepare_v2(database, query, -1, &rows, NULL);
    char *picked = NULL;
    for (int seen = 1; sqlite3_step(rows) == SQLITE_ROW; seen++)
        if (g_rand_int_range(random, 0, seen) == 0) {
            g_free(picked);
            picked = g_strdup((const char *)sqlite3_column_text(rows, 0));
        }
    sqlite3_finalize(rows);
    return picked;
}

static void change_rows(sqlite3 *database, GRand *random)
{
    static const char *const values[] = {
        "NULL",
        "0",
        "1",
        "2",
        "-1",
        "rowid",
        "rowid + 1",
        "4096",
        "1 << 31",
        "1 << 32",
        "1 << 62",
        "~(1 << 63)",
        "1 << 63",
        "(1 << 63) + 1",
        "1e300",
        "''",
        "'['",
        "'/'",
        "''''",
        "'a<b(c'",
        "x'ff00'",
        "char(27, 10, 9, 769, 26085)",
        "hex(zeroblob(300))",
        "'heap'",
        "'1,1,1'",
    };
    g_autofree char *table =
        pick_result(database, random, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    g_autofree char *columns =
        g_strdup_printf("SELECT name FROM pragma_table_info('%s')", table ?: "");
    g_autofree char *column = pick_result(database, random, columns);
    if (!column)
        return;
    int stride = 1 << g_rand_int_range(random, 0, 5);
    int phase = g_rand_int_range(random, 0, stride);
    g_autofree char *action = g_rand_int_range(random, 0, 10) == 0
                                  ? g_strdup_printf("DELETE FROM %s", table)
                                  : g_strdup_printf("UPDATE OR IGNORE %s SET \"%s\" = %s", table,
                                                    column, PICK(values, g_rand_int(random)));
    g_autofree char *statement =
        g_strdup_printf("%s WHERE rowid %% %d = %d", action, stride, phase);
    sqlite3_exec(database, statement, NULL, NULL, NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size <= OPTION_BYTE)
        return LLVMFuzzerMutate(data, size, max_size);
    if (g_rand_int_range(random, 0, 20) == 0) { /* in place, as any other size is refused at once */
        LLVMFuzzerMutate(data + g_rand_int_range(random, 0, (int)size - 16), 16, 16);
        return size;
    }
    sqlite3 *database = NULL;
    sqlite3_open(":memory:", &database);
    sqlite3_deserialize(database, "main", data, size, max_size, 0);
    for (int changes = g_rand_int_range(random, 0, 4); changes > 0; changes--)
        change_rows(database, random);
    sqlite3_int64 new_size = size;
    sqlite3_serialize(database, "main", &new_size, SQLITE_SERIALIZE_NOCOPY);
    sqlite3_close(database);
    if (g_rand_boolean(random)) {
        data[COMMAND_BYTE] = g_rand_int(random);
        data[OPTION_BYTE] = g_rand_int(random);
    }
    return new_size > 0 ? (size_t)new_size : size;
}
