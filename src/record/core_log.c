#include "record/core_log.h"

#include <string.h>

static const struct rule {
    const char *sign; /* within a line */
    const char *text;
    bool quotes_line;
    bool is_fault;
} rules[] = {
    {"Stack overflow in thread", "the program overflowed its stack; `ulimit -s` sets the size",
     false, false},
    {"brk segment overflow",
     "Valgrind refused to grow the break past 8 MB; malloc copes, but a direct sbrk fails", false,
     false},
    {"-linux syscall: ", "Valgrind does not know a system call, which failed with ENOSYS", true,
     false},
    {"out of memory", "the collector ran out of memory; see `ulimit -a`", false, true},
    {"Use --max-threads",
     "the program has too many live threads; allow more with --valgrind-option=--max-threads=N",
     false, true},
    {"VG_N_SEGMENTS is too low", "the program has more mappings than Valgrind can track", false,
     true},
    {"Unsupported clone() flags", "Valgrind cannot run this kind of clone call", true, true},
    {"EXEC FAILED", "an exec failed at a point where Valgrind cannot return the error", false,
     true},
    {"Assertion", "the collector failed", true, true},
    {"INTERNAL ERROR", "the collector failed", true, true},
    {"impossible' happened", "the collector failed", true, true},
};

/* Valgrind starts most lines with "==PID== " or "--PID-- ". */
static char *without_prefix(char *line)
{
    if (g_str_has_prefix(line, "==") || g_str_has_prefix(line, "--"))
        line += strspn(line, "=-0123456789");
    line = g_strstrip(line);
    return g_str_has_prefix(line, "WARNING: ") ? line + strlen("WARNING: ") : line;
}

static bool interpret(char *line, struct core_notice *notice)
{
    for (const struct rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        if (strstr(line, rule->sign)) {
            notice->text = rule->quotes_line
                               ? g_strdup_printf("%s (%s)", rule->text, without_prefix(line))
                               : g_strdup(rule->text);
            notice->is_fault = rule->is_fault;
            return true;
        }
    }
    return false;
}

bool core_log_next(GString *log, struct core_notice *notice)
{
    char *line = log->str;
    bool found = false;
    for (char *end; !found && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        found = interpret(line, notice);
    }
    g_string_erase(log, 0, line - log->str);
    return found;
}
