#include "analyses/cache/machine.h"

#include "base/quantity.h"

#include <inttypes.h>

#define HOST_CACHES "/sys/devices/system/cpu/cpu0/cache"

#define MIN_LINE_SIZE 8
#define MAX_LINE_SIZE 4096
#define MAX_FIRST_LEVEL_LINES (1U << FIRST_LEVEL_LINE_BITS)
#define MAX_OUTER_LINES (1U << 26)

const char *const cache_names[CACHE_COUNT] = {"I1", "D1", "L2", "LL"};

static const struct cache_machine default_machine = {
    .caches[CACHE_I1] = {32 << 10, 8, 64},
    .caches[CACHE_D1] = {32 << 10, 8, 64},
    .caches[CACHE_LL] = {8 << 20, 16, 64},
};

static bool set_geometry(struct cache_machine *machine, enum cache_name cache, uint64_t size,
                         uint64_t ways, uint64_t line_size, GError **error)
{
    const char *name = cache_names[cache];
    if (line_size < MIN_LINE_SIZE || line_size > MAX_LINE_SIZE || (line_size & (line_size - 1)))
        return fail_usage(error,
                          "the line size of %s must be a power of two from %d to %d, not "
                          "%" PRIu64,
                          name, MIN_LINE_SIZE, MAX_LINE_SIZE, line_size);
    if (ways < 1 || ways > MAX_WAYS)
        return fail_usage(error, "%s must have from 1 to %d ways, not %" PRIu64, name, MAX_WAYS,
                          ways);
    if (!size || size % (ways * line_size))
        return fail_usage(error,
                          "the size of %s must be a multiple of its ways times its line "
                          "size, %" PRIu64 ", not %" PRIu64,
                          name, ways * line_size, size);
    uint64_t most = line_size * (cache <= CACHE_D1 ? MAX_FIRST_LEVEL_LINES : MAX_OUTER_LINES);
    if (size > most)
        return fail_usage(error, "with lines of that size, %s can hold at most %s", name,
                          format_capacity(most).text);
    machine->caches[cache] = (struct geometry){size, ways, line_size};
    return true;
}

static bool parse_geometry(struct cache_machine *machine, enum cache_name cache, const char *text,
                           GError **error)
{
    if (cache == CACHE_L2 && g_str_equal(text, "none")) {
        machine->caches[cache] = (struct geometry){0};
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    uint64_t size, ways, line_size;
    if (g_strv_length(parts) != 3 || !parse_capacity(parts[0], &size) ||
        !parse_count(parts[1], &ways) || !parse_capacity(parts[2], &line_size))
        return fail_usage(error,
                          "--%s takes SIZE,WAYS,LINE, such as 32768,8,64 or 32K,8,64, not "
                          "'%s'",
                          cache_names[cache], text);
    return set_geometry(machine, cache, size, ways, line_size, error);
}

/* A new string, empty if the attribute is missing. */
static char *read_attribute(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

static uint64_t read_number(const char *folder, const char *name)
{
    g_autofree char *text = read_attribute(folder, name);
    uint64_t number;
    return parse_capacity(text, &number) ? number : 0;
}

static bool read_host_cache(struct cache_machine *machine, enum cache_name cache,
                            const char *folder, GError **error)
{
    uint64_t size = read_number(folder, "size");
    uint64_t line_size = read_number(folder, "coherency_line_size");
    uint64_t ways = read_number(folder, "ways_of_associativity");
    if (!size || !line_size || !ways)
        return fail(error,
                    "%s lacks the geometry of %s; give --I1, --D1 and --LL in place of "
                    "--host-caches",
                    folder, cache_names[cache]);
    /* The kernel rounds sizes to KiB, which can leave part of a set. */
    return set_geometry(machine, cache, size - size % (ways * line_size), ways, line_size, error);
}

bool machine_read_sysfs(struct cache_machine *machine, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) indices = g_ptr_array_new_with_free_func(g_free);
    const char *found[CACHE_COUNT] = {0};
    uint64_t last_level = 1;
    for (unsigned number = 0;; number++) {
        char *index = g_strdup_printf("%s/index%u", folder, number);
        g_ptr_array_add(indices, index);
        uint64_t level = read_number(index, "level");
        if (!level)
            break;
        g_autofree char *type = read_attribute(index, "type");
        bool holds_data = !g_str_equal(type, "Instruction");
        if (level == 1 && !g_str_equal(type, "Data"))
            found[CACHE_I1] = index;
        if (level <= 2 && holds_data)
            found[level == 1 ? CACHE_D1 : CACHE_L2] = index;
        if (level > last_level && holds_data) {
            found[CACHE_LL] = index;
            last_level = level;
        }
    }
    if (!found[CACHE_I1] || !found[CACHE_D1] || !found[CACHE_LL])
        return fail(error,
                    "%s does not list two levels of caches; give --I1, --D1 and --LL in "
                    "place of --host-caches",
                    folder);
    if (found[CACHE_L2] == found[CACHE_LL])
        found[CACHE_L2] = NULL;
    for (int cache = 0; cache < CACHE_COUNT; cache++)
        if (found[cache] && !read_host_cache(machine, cache, found[cache], error))
            return false;
    return true;
}

bool machine_read(struct cache_machine *machine, const struct analysis_settings *settings,
                  GError **error)
{
    *machine = default_machine;
    machine->splits_threads = analysis_option(settings, "split-threads");
    if (analysis_option(settings, "host-caches") &&
        !machine_read_sysfs(machine, HOST_CACHES, error))
        return false;
    for (int cache = 0; cache < CACHE_COUNT; cache++) {
        const char *text = analysis_option(settings, cache_names[cache]);
        if (text && !parse_geometry(machine, cache, text, error))
            return false;
    }
    for (int weight = 0; weight < WEIGHT_COUNT; weight++)
        if (!clock_weights_set(&machine->weights, weight,
                               analysis_option(settings, weight_names[weight].option), error))
            return false;
    return true;
}

void machine_save(const struct cache_machine *machine, struct profile_writer *writer)
{
    for (int cache = 0; cache < CACHE_COUNT; cache++) {
        const struct geometry *geometry = &machine->caches[cache];
        g_autofree char *text = g_strdup_printf("%" PRIu64 ",%u,%u", geometry->size, geometry->ways,
                                                geometry->line_size);
        /* An absent cache is saved too, so that merge and diff see where machines differ. */
        profile_set(writer, cache_names[cache], geometry->size ? text : NULL);
    }
    for (int weight = 0; weight < WEIGHT_COUNT; weight++) {
        g_autofree char *text = g_strdup_printf("%" PRIu64, machine->weights.cycles[weight]);
        profile_set(writer, weight_names[weight].setting, text);
    }
    profile_set(writer, "split_threads", machine->splits_threads ? "yes" : "no");
}
