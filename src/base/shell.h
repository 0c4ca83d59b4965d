/* Commands as a user would type them. A `char *` result is a new string. */
#pragma once

#include <glib.h>

/* Quoted only if a shell would not take it as it is. */
char *shell_word(const char *word);
/* Appends the same, after a space unless it is the first word. */
void shell_append_word(GString *command, const char *word);
/* The arguments are null-terminated. */
char *shell_command(const char *const *arguments);
