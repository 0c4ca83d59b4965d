#include "trace/settings.h"

#include "base/quantity.h"
#include "trace/addresses.h"
#include "trace/trace.h"

#include <math.h>

#define DEFAULT_CAPACITY (UINT64_C(2) << 30)
#define DEFAULT_CPU_MHZ 3000

const struct analysis_option trace_options[] = {
    {"addresses", "KIND", "packed (the default for DRAM formats), virtual or physical"},
    {"capacity", "SIZE", "The memory that packed addresses must fit in (2G)"},
    {"skip", "N", "Leave out the first N records"},
    {"limit", "N", "Stop after N records"},
    {"focus", "PATTERN", "List only the accesses of a function, FILE, FILE:LINE or variable"},
    {"instructions", "yes|no", "List instruction fetches too (yes for lackey and din)"},
    {"flush", NULL, "Write the dirty lines to memory at exit"},
    {"cache-sim", "yes|no", "With no, every access goes to memory (yes)"},
    {"cpu-mhz", "N", "The frequency of the modelled clock (3000)"},
    {"dram-mhz", "N", "The frequency of the reader's clock (that of its sample device)"},
    MACHINE_OPTIONS,
    {0},
};

static const char *const listing_names[] = {"lackey", "din", "csv", NULL};
static const char *const address_names[] = {"virtual", "packed", "physical", NULL};
static const char *const answers[] = {"no", "yes", NULL};

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

static bool read_format(struct trace_settings *trace, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct simulator *simulator = simulators; simulator->name; simulator++) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", simulator->name);
        if (g_strcmp0(simulator->name, name) == 0)
            trace->simulator = simulator;
    }
    int listing = name ? index_of(listing_names, name) : -1;
    trace->listing = listing < 0 ? LISTING_FORMATS : listing;
    if (trace->simulator || listing >= 0)
        return true;
    g_autofree char *problem =
        name ? g_strdup_printf("there is no format '%s'", name) : g_strdup("give a --format");
    return fail_usage(error, "%s: %s for memory traffic, or lackey, din, csv for every access",
                      problem, names->str);
}

/* These leave the result as it is if the option was not given. */

static bool read_choice(const struct analysis_settings *settings, const char *option,
                        const char *const *names, int *choice, GError **error)
{
    const char *text = analysis_option(settings, option);
    if (!text || (*choice = index_of(names, text)) >= 0)
        return true;
    g_autofree char *choices = g_strjoinv(" or ", (char **)names);
    return fail_usage(error, "--%s takes %s, not '%s'", option, choices, text);
}

static bool read_count(const struct analysis_settings *settings, const char *option,
                       uint64_t *count, GError **error)
{
    const char *text = analysis_option(settings, option);
    return !text || parse_count(text, count) ||
           fail_usage(error, "--%s takes a number of records, such as 5000 or 10M, not '%s'",
                      option, text);
}

static bool read_frequency(const struct analysis_settings *settings, const char *option,
                           uint64_t *hertz, GError **error)
{
    const char *text = analysis_option(settings, option);
    if (!text)
        return true;
    char *rest;
    double megahertz = g_ascii_strtod(text, &rest);
    if (*rest || !(megahertz >= 1 && megahertz <= 100000))
        return fail_usage(error, "--%s takes a number of megahertz from 1 to 100000, not '%s'",
                          option, text);
    *hertz = llround(megahertz * 1e6);
    return true;
}

static bool read_capacity(const struct analysis_settings *settings, uint64_t *capacity,
                          GError **error)
{
    const char *text = analysis_option(settings, "capacity");
    return !text || (parse_capacity(text, capacity) && *capacity >= FRAME_SIZE) ||
           fail_usage(error,
                      "--capacity takes a size of at least 4K, such as 512M or 16G, not '%s'",
                      text);
}

bool trace_settings_read(struct trace_settings *trace, const struct analysis_settings *settings,
                         GError **error)
{
    const char *descriptor = analysis_option(settings, TRACE_DESCRIPTOR);
    *trace = (struct trace_settings){
        .output = analysis_option(settings, TRACE_OUTPUT),
        .descriptor = descriptor ? (int)g_ascii_strtoll(descriptor, NULL, 10) : -1,
        .capacity = DEFAULT_CAPACITY,
        .cpu_hertz = DEFAULT_CPU_MHZ * UINT64_C(1000000),
        .flushes = analysis_option(settings, "flush"),
        .limit = UINT64_MAX,
        .focus = g_hash_table_lookup(settings->options, "focus"),
    };
    if (!read_format(trace, analysis_option(settings, TRACE_FORMAT), error))
        return false;
    if (!trace->output || !*trace->output)
        return fail_usage(error, "name the trace with -o FILE, or -o - for standard output");
    if (trace->simulator && (trace->focus || analysis_option(settings, "instructions")))
        return fail_usage(error,
                          "--%s is for lackey, din and csv; to take the memory traffic of "
                          "one function, use --toggle-collect",
                          trace->focus ? "focus" : "instructions");

    int addresses = trace->simulator ? ADDRESSES_PACKED : ADDRESSES_VIRTUAL;
    int lists_fetches = !trace_is_timed(trace), has_caches = true;
    trace->dram_hertz = trace->simulator ? trace->simulator->hertz : 0;
    bool is_valid = machine_read(&trace->machine, settings, error) &&
                    read_choice(settings, "addresses", address_names, &addresses, error) &&
                    read_choice(settings, "instructions", answers, &lists_fetches, error) &&
                    read_choice(settings, "cache-sim", answers, &has_caches, error) &&
                    read_capacity(settings, &trace->capacity, error) &&
                    read_count(settings, "skip", &trace->skip, error) &&
                    read_count(settings, "limit", &trace->limit, error) &&
                    read_frequency(settings, "cpu-mhz", &trace->cpu_hertz, error) &&
                    read_frequency(settings, "dram-mhz", &trace->dram_hertz, error);
    trace->addresses = addresses;
    trace->lists_fetches = lists_fetches;
    trace->machine.bypasses_caches = !has_caches;
    return is_valid;
}
