#include "base/csv.h"

#include <stdbool.h>
#include <string.h>

/* U+0080 to U+009F, which include a one-character form of "ESC [". */
static bool starts_with_c1_control(const char *text)
{
    return (unsigned char)text[0] == 0xc2 && ((unsigned char)text[1] & 0xe0) == 0x80;
}

void csv_append_text(GString *line, const char *text)
{
    bool quoted = strpbrk(text, ",\"\r\n");
    if (quoted)
        g_string_append_c(line, '"');
    if (*text && strchr("=+-@\t\r", *text))
        g_string_append_c(line, '\'');
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            g_string_append(line, "\"\"");
        else if (g_ascii_iscntrl(*c) && !strchr("\t\r\n", *c))
            g_string_append_printf(line, "\\x%02x", *c);
        else if (starts_with_c1_control(c))
            g_string_append_printf(line, "\\x%02x", (unsigned char)*++c);
        else
            g_string_append_c(line, *c);
    }
    if (quoted)
        g_string_append_c(line, '"');
}
