#include "trace/simulators.h"

#include "base/shell.h"
#include "base/text.h"
#include "trace/digits.h"

#include <inttypes.h>

/* DRAMsim3 repeats or loses the last record of a file, so the last is one that never falls due. */
#define SENTINEL "0x0 READ 18446744073709551615\n"

/* For a reader that wants the file under another name. */
static void append_link(GString *command, const char *path, const char *wanted)
{
    if (g_str_equal(path, wanted))
        return;
    g_string_append(command, "ln -sfr --");
    shell_append_word(command, path);
    shell_append_word(command, wanted);
    g_string_append(command, " && ");
}

static char *put_dramsim(char *out, const struct dram_request *request)
{
    out = put_address(out, request->address);
    out = request->is_write ? put_literal(out, " WRITE ") : put_literal(out, " READ ");
    return put_literal(put_decimal(out, request->time), "\n");
}

static void advise_dramsim3(const struct simulation *simulation, GString *command, char **remark)
{
    const char *device = "configs/DDR4_8Gb_x8_3200.ini";
    if (simulation->overtakes_reads) {
        g_string_append_printf(
            command, "sed '/^.system.$/a unified_queue = True' %s >unified.ini && ", device);
        device = "unified.ini";
        *remark =
            g_strdup("Some lines are written just after they are read. That can stall DRAMsim3's "
                     "separate write buffer for good, so the command gives it one queue.");
    }
    g_string_append_printf(command, "./dramsim3main.out %s -t", device);
    shell_append_word(command, simulation->path);
    g_string_append_printf(command, " -c %" PRIu64, simulation->clocks);
}

static void advise_dramsim2(const struct simulation *simulation, GString *command, char **remark)
{
    /* It takes the grammar from the start of the file's name. */
    const char *base_name = path_base_name(simulation->path);
    bool is_named_well = g_str_has_prefix(base_name, "mase_");
    g_autofree char *path =
        is_named_well ? g_strdup(simulation->path) : g_strconcat("mase_", base_name, NULL);
    append_link(command, simulation->path, path);
    uint64_t megabytes = 2048;
    while (megabytes << 20 < simulation->memory_size)
        megabytes *= 2;
    g_string_append(command, "./DRAMSim -t");
    shell_append_word(command, path);
    g_string_append_printf(command,
                           " -s system.ini.example -d ini/DDR3_micron_32M_8B_x8_sg15.ini "
                           "-S %" PRIu64 " -c %" PRIu64,
                           megabytes, MIN(simulation->clocks, INT32_MAX));
    if (simulation->clocks > INT32_MAX)
        *remark = g_strdup_printf("DRAMSim2 cannot run the %" PRIu64 " clocks that the whole trace "
                                  "needs; cut it into pieces with --skip and --limit.",
                                  simulation->clocks);
}

static char *put_ramulator(char *out, const struct dram_request *request)
{
    out = put_address(out, request->address);
    return request->is_write ? put_literal(out, " W\n") : put_literal(out, " R\n");
}

static void advise_ramulator(const struct simulation *simulation, GString *command, char **remark)
{
    g_string_append(command, "./ramulator configs/DDR4-config.cfg --mode=dram");
    shell_append_word(command, simulation->path);
}

static char *put_ramulator2(char *out, const struct dram_request *request)
{
    out = request->is_write ? put_literal(out, "ST ") : put_literal(out, "LD ");
    return put_literal(put_address(out, request->address), "\n");
}

static void advise_ramulator2(const struct simulation *simulation, GString *command, char **remark)
{
    g_autofree char *path = g_strconcat("Frontend.path=", simulation->path, NULL);
    g_string_append(command,
                    "./ramulator2 -f example_config.yaml -p Frontend.impl=LoadStoreTrace -p");
    shell_append_word(command, path);
    *remark = g_strdup("From version 2.1 on, give the path to ramulator.frontend.LoadStoreTrace in "
                       "the Python configuration.");
}

static char *put_dramsys(char *out, const struct dram_request *request)
{
    out = put_literal(put_decimal(out, request->time), ":\t");
    out = request->is_write ? put_literal(out, "write\t") : put_literal(out, "read\t");
    return put_literal(put_address(out, request->address), "\n");
}

/* A trace is named only in a configuration file, so the command edits a sample one. */
static void advise_dramsys(const struct simulation *simulation, GString *command, char **remark)
{
    bool is_named_well = g_str_has_suffix(simulation->path, ".stl");
    g_autofree char *path = g_strconcat(simulation->path, is_named_well ? "" : ".stl", NULL);
    append_link(command, simulation->path, path);
    g_string_append(command, "jq --arg trace");
    shell_append_word(command, path);
    g_string_append_printf(command,
                           " '.simulation.tracesetup[0] += {name: $trace, clkMhz: %.10g, "
                           "dataLength: %u}' configs/ddr4-example.json >configs/bandsaw.json && "
                           "build/bin/DRAMSys configs/bandsaw.json",
                           (double)simulation->hertz / 1e6, simulation->line_size);
}

const struct simulator simulators[] = {
    {"dramsim3", "DRAMsim3", 1587301587 /* 0.63 ns */, SENTINEL, put_dramsim, advise_dramsim3},
    {"dramsim2", "DRAMSim2", 666666667 /* 1.5 ns */, SENTINEL, put_dramsim, advise_dramsim2},
    {"ramulator", "Ramulator", 0, "", put_ramulator, advise_ramulator},
    {"ramulator2", "Ramulator 2", 0, "", put_ramulator2, advise_ramulator2},
    {"dramsys", "DRAMSys", 1000000000, "", put_dramsys, advise_dramsys},
    {0},
};
