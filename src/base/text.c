#include "base/text.h"

#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"
#define TAB_STOP 4

static int character_width(const char *character)
{
    if ((unsigned char)*character < 0x80)
        return 1;
    gunichar code = g_utf8_get_char(character);
    return g_unichar_iszerowidth(code) ? 0 : g_unichar_iswide(code) ? 2 : 1;
}

void text_append_printable(GString *out, const char *text)
{
    int column = 0;
    while (g_ascii_isprint(text[column]))
        column++;
    g_string_append_len(out, text, column);
    if (!text[column])
        return;

    g_autofree char *valid = g_utf8_make_valid(text + column, -1);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        size_t before = out->len;
        gunichar code = g_utf8_get_char(c);
        if (code == '\t')
            g_string_append_len(out, "    ", TAB_STOP - column % TAB_STOP);
        else if (!g_unichar_isprint(code)) /* includes the marks that reorder a line */
            g_string_append_printf(out, code < 0x100 ? "\\x%02x" : "\\u%04x", code);
        else
            g_string_append_unichar(out, code);
        column += text_width(out->str + before);
    }
}

char *text_printable(const char *text)
{
    GString *out = g_string_new(NULL);
    text_append_printable(out, text);
    return g_string_free(out, FALSE);
}

void text_append_number(GString *out, int64_t number)
{
    char digits[sizeof "-9223372036854775808"], *end = digits + sizeof digits, *first = end;
    uint64_t left = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + left % 10);
    while (left /= 10);
    if (number < 0)
        *--first = '-';
    if (end - first == 1)
        g_string_append_c(out, *first); /* which is inlined */
    else
        g_string_append_len(out, first, end - first);
}

int text_width(const char *text)
{
    int width = 0;
    for (const char *c = text; *c; c = g_utf8_next_char(c))
        width += character_width(c);
    return width;
}

char *text_cut_end(const char *text, int width)
{
    if (text_width(text) <= width)
        return g_strdup(text);
    if (width < 1)
        return g_strdup("");
    const char *end = text;
    for (int used = 1; (used += character_width(end)) <= width;)
        end = g_utf8_next_char(end);
    return g_strdup_printf("%.*s" ELLIPSIS, (int)(end - text), text);
}

char *text_cut_start(const char *text, int width)
{
    int left = text_width(text);
    if (left <= width)
        return g_strdup(text);
    if (width < 1)
        return g_strdup("");
    for (; left >= width; text = g_utf8_next_char(text))
        left -= character_width(text);
    return g_strconcat(ELLIPSIS, text, NULL);
}

/* The functions of one library tend to begin alike, so a name's end tells as much as its start. */
static char *cut_middle(const char *name, int width)
{
    if (text_width(name) <= width || width < 3)
        return text_cut_end(name, width);
    g_autofree char *start = text_cut_end(name, width / 2 + 1);
    g_autofree char *end = text_cut_start(name, width - text_width(start) + 1);
    return g_strconcat(start, end + strlen(ELLIPSIS), NULL);
}

char *text_shorten_name(const char *name, int width)
{
    if (text_width(name) <= width)
        return g_strdup(name);
    g_autofree char *bare = name_without_parameters(name);
    if (text_width(bare) <= width)
        return g_steal_pointer(&bare);
    g_autofree char *plain = name_without_templates(bare, "<" ELLIPSIS ">");
    int left = text_width(plain);
    if (left <= width)
        return g_steal_pointer(&plain);

    const char *kept = plain;
    for (const char *c = plain; *c && left + 1 > width; c = name_skip_piece(plain, c)) {
        if (c[0] != ':' || c[1] != ':')
            continue;
        for (; kept < c; kept = g_utf8_next_char(kept))
            left -= character_width(kept);
    }
    if (kept != plain && left + 1 <= width)
        return g_strconcat(ELLIPSIS, kept, NULL);
    return cut_middle(kept == plain ? kept : kept + strlen("::"), width);
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_last_components(const char *path, int count)
{
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || --count > 0))
        start--;
    return start;
}
