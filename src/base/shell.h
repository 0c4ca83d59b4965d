/* Commands as a user would type them. Each function returns a new string. */
#pragma once

/* Quoted only if a shell would not take it as it is. */
char *shell_word(const char *word);
/* The arguments are null-terminated. */
char *shell_command(const char *const *arguments);
