/* The patterns of `trace --focus`. One keeps the references of an instruction if it matches its
 * function, file, binary or FILE:LINE, or those of a line that inlined it. It keeps an access if it
 * matches the variable, the member, or the two joined by a dot. */
#pragma once

#include "engine/analysis.h"

struct focus;

/* Copies the patterns. */
struct focus *focus_create(const GPtrArray *patterns);
void focus_destroy(struct focus *focus);

/* The ids that were asked about so far mean nothing in the next program image. */
void focus_forget_ids(struct focus *focus);

bool focus_has_place(struct focus *focus, const struct process *process, uint32_t place);
bool focus_has_use(struct focus *focus, const struct process *process, uint32_t use);

/* A new array that borrows the patterns which have matched nothing. */
GPtrArray *focus_unmatched(const struct focus *focus);
