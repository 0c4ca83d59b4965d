#include "base/name_syntax.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

size_t name_operator_length(const char *name, const char *c)
{
    /* The signs that could be taken for brackets, longest first. */
    static const char *const signs[] = {"()", "<=>", "<<", ">>", "->", "<", ">"};
    const size_t length = strlen("operator");
    if (strncmp(c, "operator", length) != 0 || (c > name && is_in_word(c[-1])) ||
        is_in_word(c[length]))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (g_str_has_prefix(c + length, signs[i]))
            return length + strlen(signs[i]);
    return length;
}

static char closing_bracket(char opening)
{
    return opening == '<'   ? '>'
           : opening == '(' ? ')'
           : opening == '[' ? ']'
           : opening == '{' ? '}'
                            : '\0';
}

const char *name_skip_piece(const char *name, const char *c)
{
    const char opening = *c, closing = closing_bracket(opening);
    size_t depth = 0;
    do {
        size_t length = c[0] == '-' && c[1] == '>' ? 2 : name_operator_length(name, c);
        if (length) {
            c += length;
        } else if (opening == '<' && *c == '(') { /* which may hold a comparison */
            c = name_skip_piece(name, c);
        } else {
            depth += (closing && *c == opening) - (*c == closing);
            c++;
        }
    } while (depth > 0 && *c);
    return c;
}

char *name_without_parameters(const char *name)
{
    const char *start = name, *parameters = NULL;
    bool in_operator = false;
    for (const char *c = name; *c; c = name_skip_piece(name, c)) {
        in_operator |= name_operator_length(name, c) > 0;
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
        next = name_skip_piece(name, c);
        /* Rust's <Type as Trait>::method starts with a bracket that holds its type's name. */
        if (*c == '<' && c > name)
            g_string_append(out, filler);
        else
            g_string_append_len(out, c, next - c);
    }
    return g_string_free(out, FALSE);
}
