#include "engine/parts.h"

#include "engine/machine.h"

#include <errno.h>
#include <stdio.h>

#define PROCESS_ID 1

static void choose_path(struct parts *parts)
{
    const char *folder = parts->settings->folder;
    g_free(parts->path);
    parts->path = folder ? g_strdup_printf("%s/%020" G_GINT64_FORMAT "-%u", folder,
                                           g_get_monotonic_time(), parts->process->pid)
                         : NULL;
}

void parts_init(struct parts *parts, const struct engine_settings *settings,
                struct dispatch *dispatch, struct plans *plans)
{
    *parts = (struct parts){
        .settings = settings, .process = plans->process, .dispatch = dispatch, .plans = plans};
    choose_path(parts);
}

void parts_deinit(struct parts *parts)
{
    if (parts->writer)
        profile_writer_close(parts->writer, NULL);
    g_free(parts->path);
    g_clear_error(&parts->error);
}

void parts_restart(struct parts *parts)
{
    parts->writer = NULL; /* closing it would write to the parent's file */
    parts->dumps = 0;
    choose_path(parts);
    parts_zero(parts);
}

void parts_zero(struct parts *parts)
{
    struct code *code = &parts->process->code;
    dispatch_settle(parts->dispatch);
    plans_settle(parts->plans);
    DISPATCH(parts->dispatch, zero)
    for (uint32_t id = 1; id < code->exits->len; id++)
        code_exit(code, id)->runs = 0;
    for (uint32_t id = 1; id < code->sites->len; id++)
        code_site(code, id)->skipped = 0;
    memset(parts->dispatch->kernel_bytes, 0, sizeof parts->dispatch->kernel_bytes);
}

/* The part after the last dump has no cause. */
static void save_part(struct parts *parts, struct profile_writer *writer, const char *label,
                      const char *cause)
{
    const struct code *code = &parts->process->code;
    dispatch_settle(parts->dispatch);
    plans_settle(parts->plans);

    uint64_t instructions = 0;
    for (uint32_t id = 1; id < code->exits->len; id++)
        instructions += code_exit(code, id)->runs * code_exit(code, id)->form.instructions;
    uint64_t accesses[2] = {0};
    uint64_t bytes[2] = {parts->dispatch->kernel_bytes[0], parts->dispatch->kernel_bytes[1]};
    g_autofree uint64_t *counts = code_site_counts(code);
    for (uint32_t id = 1; id < code->sites->len; id++) {
        bool is_write = code_site(code, id)->form.flags & ACCESS_WRITE;
        accesses[is_write] += counts[id];
        bytes[is_write] += counts[id] * site_bytes(code_site(code, id));
    }

    int64_t id = parts->dumps + 1;
    profile_insert(writer, "parts", sql_integer(id), sql_integer(PROCESS_ID),
                   sql_nonzero(cause ? id : 0), sql_text(label), sql_text(cause),
                   sql_integer(instructions), sql_integer(accesses[0]), sql_integer(accesses[1]),
                   sql_integer(bytes[0]), sql_integer(bytes[1]));
    DISPATCH(parts->dispatch, save_part, writer, id)
}

static bool open_writer(struct parts *parts, GError **error)
{
    if (!parts->writer)
        parts->writer = profile_writer_create(parts->path, error);
    return parts->writer;
}

void parts_dump(struct parts *parts, const char *label, const char *cause)
{
    if (!parts->path || parts->error || !open_writer(parts, &parts->error))
        return;
    save_part(parts, parts->writer, label, cause);
    parts->dumps++;
    parts_zero(parts);
}

static void save_list(struct profile_writer *writer, const char *key, const char *const *list)
{
    g_autofree char *joined = list && *list ? g_strjoinv(",", (char **)list) : NULL;
    profile_set(writer, key, joined);
}

/* One a line, since names of functions have commas. */
static void save_triggers(struct profile_writer *writer, const char *key, char **patterns)
{
    g_autofree char *joined = patterns ? g_strjoinv("\n", patterns) : NULL;
    if (joined)
        profile_set(writer, key, joined);
}

/* Closes the writer. */
static bool save_rest(struct parts *parts, struct profile_writer *writer,
                      const struct image_facts *facts, GError **error)
{
    const struct engine_settings *settings = parts->settings;
    const struct process *process = parts->process;
    save_part(parts, writer, NULL, NULL);
    DISPATCH(parts->dispatch, save_tables, writer)
    places_save(process->places, writer, settings->with_source);
    profile_insert(writer, "processes", sql_integer(PROCESS_ID), sql_integer(process->pid),
                   sql_nonzero(process->is_first ? 0 : facts->parent_pid), sql_text(facts->command),
                   sql_text(machines[process->architecture].name), sql_integer(facts->threads),
                   sql_integer(facts->is_complete), sql_text(facts->note));
    profile_set(writer, "bandsaw", BANDSAW_VERSION);
    profile_set(writer, "command", settings->command);
    save_list(writer, "analyses", settings->analysis.analyses);
    save_list(writer, "own", (const char *const *)settings->ownership.own);
    save_list(writer, "not_own", (const char *const *)settings->ownership.not_own);
    save_triggers(writer, "toggle_collect", settings->triggers.toggle_collect);
    save_triggers(writer, "zero_before", settings->triggers.zero_before);
    save_triggers(writer, "dump_before", settings->triggers.dump_before);
    save_triggers(writer, "dump_after", settings->triggers.dump_after);
    return profile_writer_close(writer, error);
}

bool parts_snapshot(struct parts *parts, const struct image_facts *facts, const char *path,
                    GError **error)
{
    struct profile_writer *writer = parts->writer ? profile_writer_copy(parts->writer, path, error)
                                                  : profile_writer_create(path, error);
    return writer && save_rest(parts, writer, facts, error);
}

bool parts_finish(struct parts *parts, const struct image_facts *facts, GError **error)
{
    if (!parts->path)
        return true;
    if (!open_writer(parts, error) ||
        !save_rest(parts, g_steal_pointer(&parts->writer), facts, error))
        return false;
    g_autofree char *finished = g_strconcat(parts->path, IMAGE_SUFFIX, NULL);
    return rename(parts->path, finished) == 0 ||
           fail(error, "cannot save %s: %s", finished, g_strerror(errno));
}
