#include "base/shell.h"

char *shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

void shell_append_word(GString *command, const char *word)
{
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
}

char *shell_command(const char *const *arguments)
{
    GString *command = g_string_new(NULL);
    for (; *arguments; arguments++)
        shell_append_word(command, *arguments);
    return g_string_free(command, FALSE);
}
