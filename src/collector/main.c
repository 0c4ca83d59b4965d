/* The collector: a Valgrind tool that turns each instruction into exact accesses and sends them to
 * the engine. It knows nothing of symbols or analyses. This file registers it with the core. */
#include "collector/mappings.h"
#include "collector/output.h"
#include "collector/process.h"
#include "collector/threads.h"
#include "collector/translation.h"
#include "stream/requests.h"

#include <pub_tool_clreq.h>

static struct {
    int socket;
    int memory;
    bool show_log;
} options = {.socket = -1};

static Bool parse_option(const HChar *option)
{
    if (has_prefix(option, OPTION_CHANNEL)) {
        HChar *comma;
        options.socket = (int)VG_(strtoll10)(option + sizeof OPTION_CHANNEL - 1, &comma);
        options.memory = (int)VG_(strtoll10)(comma + 1, NULL);
        return True;
    }
    options.show_log |= VG_STREQ(option, OPTION_SHOW_LOG);
    if (VG_STREQ(option, OPTION_SHOW_LOG) || has_prefix(option, OPTION_SYSROOT))
        return True;
    if (VG_(Clo_Mode)() != cloP) /* help, or VALGRIND_CLO_CHANGE while the program runs */
        return False;
    VG_(printf)("bandsaw: Valgrind's core has no option %s; see `valgrind --help`\n", option);
    VG_(exit)(COLLECTOR_GAVE_UP);
}

static void print_usage(void)
{
}

static void start(void)
{
    if (options.socket < 0)
        VG_(fmsg_bad_option)(OPTION_CHANNEL, "Only `bandsaw record` can start the collector.\n");
    output_open(options.socket, options.memory, options.show_log);
    process_start();
}

static Bool handle_request(ThreadId thread, UWord *words, UWord *result)
{
    struct request_event event = {words[0], {words[1], words[2], words[3], words[4], words[5]}};
    const char *text = "";
    *result = 0;
    switch (event.code) {
    case REQUEST_START:
    case REQUEST_STOP:
    case REQUEST_CACHEGRIND_START:
    case REQUEST_CACHEGRIND_STOP:
        channel->instrumenting = output_is_open() && (event.code == REQUEST_START ||
                                                      event.code == REQUEST_CACHEGRIND_START);
        translation_follow_channel();
        return True;
    case REQUEST_DUMP_AT:
        if (VG_(am_is_valid_for_client)(words[1], 1, VKI_PROT_READ))
            text = (const char *)words[1];
        break;
    case REQUEST_DUMP:
    case REQUEST_ZERO:
    case REQUEST_TOGGLE:
    case VG_USERREQ__MALLOCLIKE_BLOCK ... VG_USERREQ__MEMPOOL_CHANGE:
    case VG_USERREQ__RESIZEINPLACE_BLOCK:
        break;
    default:
        return False;
    }
    output_event(EVENT_REQUEST, &event, sizeof event, text);
    return True;
}

/* translation.c instruments at an earlier stage, and keeps this one from being called. */
static IRSB *instrument_late(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                             const VexGuestExtents *extents, const VexArchInfo *host,
                             IRType guest_word, IRType host_word)
{
    VG_(tool_panic)("this Valgrind does not call LibVEX_Translate where it can be wrapped");
}

static void register_tool(void)
{
    VG_(details_name)("Bandsaw");
    VG_(details_version)(BANDSAW_VERSION);
    VG_(details_description)("the collector of a memory profiler");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("Bandsaw's maintainers");
    VG_(details_avg_translation_sizeB)(400);
    VG_(basic_tool_funcs)(start, instrument_late, process_end);
    VG_(needs_command_line_options)(parse_option, print_usage, print_usage);
    VG_(needs_client_requests)(handle_request);
    translation_init();
    threads_init();
    syscalls_init();
    mappings_init();
    process_init();
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
