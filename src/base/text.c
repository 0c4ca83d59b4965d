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

/* The length of "operator<<" or the like at `c`, whose brackets do not nest; otherwise 0. */
static size_t operator_length(const char *name, const char *c)
{
    static const char word[] = "operator";
    const size_t length = sizeof word - 1;
    if (strncmp(c, word, length) != 0 || (c > name && (g_ascii_isalnum(c[-1]) || c[-1] == '_')))
        return 0;
    if (g_ascii_isalnum(c[length]) || c[length] == '_')
        return 0;
    return length + (g_str_has_prefix(c + length, "()") ? 2 : strspn(c + length, "<>=-[]"));
}

/* Steps over one character, one operator's name, or one bracketed group with all inside it. */
static const char *skip_piece(const char *name, const char *c)
{
    int depth = 0;
    do {
        size_t length = operator_length(name, c);
        if (length == 0 && c[0] == '-' && c[1] == '>')
            length = 2;
        if (length == 0)
            depth += (strchr("<([{", *c) != NULL) - (strchr(">)]}", *c) != NULL);
        c += MAX(length, 1);
    } while (depth > 0 && *c);
    return c;
}

char *name_without_parameters(const char *name)
{
    const char *start = name, *parameters = NULL;
    bool in_operator = false;
    for (const char *c = name; *c; c = skip_piece(name, c)) {
        in_operator |= operator_length(name, c) > 0;
        if (*c == '(' && c > start)
            parameters = c;
        else if (*c == ':' || *c == '.') /* what came before was a scope, as in f(int)::g */
            parameters = NULL;
        else if (*c == ' ' && !parameters && !in_operator) /* a return type ends here */
            start = c + 1;
    }
    return parameters && parameters > start ? g_strndup(start, parameters - start) : g_strdup(name);
}

char *name_without_templates(const char *name, const char *filler)
{
    GString *out = g_string_new(NULL);
    for (const char *c = name, *next; *c; c = next) {
        next = skip_piece(name, c);
        /* Rust's <Type as Trait>::method starts with a bracket that holds its type's name. */
        if (*c == '<' && c > name)
            g_string_append(out, filler);
        else
            g_string_append_len(out, c, next - c);
    }
    return g_string_free(out, FALSE);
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
    for (const char *c = plain; *c && left + 1 > width; c = skip_piece(plain, c)) {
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
