/* Decides which locations of two profiles are the same code.
 *
 * Files and binaries match by path, by the end of their path, or by a function that they share.
 * Functions match by name. Lines follow the edit between the two recorded texts or, without text,
 * keep their distance from the start of their function. Nameless code matches by its offset within
 * one build of a binary; between two builds it is all one location.
 *
 * A matcher borrows the profiles and owns the locations that it returns. */
#pragma once

#include "compare/sides.h"
#include "views/location.h"

typedef struct matcher Matcher;

struct matcher *matcher_create(struct profile *old_profile, struct profile *new_profile);
void matcher_destroy(struct matcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matcher, matcher_destroy)

/* The location in terms of the new profile; its line is NO_NUMBER if the edit removed it. Results
 * have the same identity exactly if they match. Null gives null. */
const struct location *matcher_translate(struct matcher *matcher, enum side side,
                                         const struct location *location);

/* Likewise for an interned text that is a path, or whose lines end in places: "heap@sum.c:12", or a
 * call stack. Any other text is returned as it is. */
const char *matcher_translate_text(struct matcher *matcher, enum side side, const char *text);
