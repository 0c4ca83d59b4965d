#include "views/cache_cost.h"

#include "base/quantity.h"

#include <inttypes.h>

void misses_add_scan(struct misses *misses, struct scan *scan, int first_column)
{
    for (int kind = 0; kind < MISS_KINDS; kind++)
        misses->count[kind] =
            add_counts(misses->count[kind], scan_count(scan, first_column + kind));
}

int64_t misses_first_level(const struct misses *misses)
{
    return add_counts(misses->count[MISS_I1],
                      add_counts(misses->count[MISS_D1_READ], misses->count[MISS_D1_WRITE]));
}

int64_t misses_last_level(const struct misses *misses)
{
    return add_counts(misses->count[MISS_LL_INSTRUCTION],
                      add_counts(misses->count[MISS_LL_READ], misses->count[MISS_LL_WRITE]));
}

bool query_clock_weights(const struct query *query, struct clock_weights *weights, GError **error)
{
    for (int weight = 0; weight < WEIGHT_COUNT; weight++) {
        const char *text = query_option(query, weight_names[weight].option);
        if (!text)
            text = profile_setting(query->profile, weight_names[weight].setting);
        if (!clock_weights_set(weights, weight, text, error))
            return false;
    }
    return true;
}

int64_t modelled_cycles(const struct clock_weights *weights, int64_t instructions,
                        const struct misses *misses)
{
    return (int64_t)(weights->cycles[WEIGHT_INSTRUCTION] * instructions +
                     weights->cycles[WEIGHT_L1_MISS] * misses_first_level(misses) +
                     weights->cycles[WEIGHT_L2_MISS] * misses->count[MISS_L2] +
                     weights->cycles[WEIGHT_LL_MISS] * misses_last_level(misses));
}

static void describe_level(GString *text, const struct profile *profile, const char *level)
{
    const char *setting = profile_setting(profile, level);
    g_auto(GStrv) numbers = g_strsplit(setting ? setting : "", ",", 0);
    if (g_strv_length(numbers) == 3)
        g_string_append_printf(text, " %s %s, %s-way, %s B lines;", level,
                               format_capacity(g_ascii_strtoull(numbers[0], NULL, 10)).text,
                               numbers[1], numbers[2]);
}

char *cache_model_describe(const struct profile *profile, const struct clock_weights *weights)
{
    GString *text = g_string_new("Modelled caches:");
    describe_level(text, profile, "I1");
    describe_level(text, profile, "D1");
    describe_level(text, profile, "L2");
    describe_level(text, profile, "LL");
    text->str[text->len - 1] = '.';

    g_string_append_printf(
        text, " Modelled cycles: %" PRIu64 " per instruction, %" PRIu64 " per first-level miss, ",
        weights->cycles[WEIGHT_INSTRUCTION], weights->cycles[WEIGHT_L1_MISS]);
    if (profile_setting(profile, "L2"))
        g_string_append_printf(text, "%" PRIu64 " per L2 miss, ", weights->cycles[WEIGHT_L2_MISS]);
    g_string_append_printf(text, "%" PRIu64 " per last-level miss.",
                           weights->cycles[WEIGHT_LL_MISS]);

    bool has_threads = false;
    for (size_t i = 1; i < profile->process_count; i++)
        has_threads |= profile->processes[i].threads > 1;
    if (has_threads && g_strcmp0(profile_setting(profile, "split_threads"), "yes") == 0)
        g_string_append(text, " Each thread has its own clock and caches, and they share only the "
                              "last level.");
    else if (has_threads)
        g_string_append(text, " Threads share one clock and one set of caches, as on a single "
                              "core; `record --split-threads` gives each its own.");
    return g_string_free(text, false);
}
