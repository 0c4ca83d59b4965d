/* For each place of a view, the other places that its bytes came from or went to, largest first. */
#pragma once

#include "views/view.h"

struct partner {
    const struct location *location; /* may be null */
    const char *relation;            /* a string constant: "freed by", "from" */
    int64_t bytes;
};

typedef struct partners Partners;

struct partners *partners_create(void);
void partners_destroy(struct partners *partners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partners, partners_destroy)

void partners_add(struct partners *partners, const struct location *place, struct partner partner);

/* These end the adding. The first gives zeros for a place without partners. */
struct partner partners_main(struct partners *partners, const struct location *place);
/* A line of a listing for each of the place's few large partners. */
void partners_print(struct partners *partners, const struct location *place, int label_width,
                    struct page *page);

/* The location of the place in a column of the scan, or null if the column is. */
const struct location *partner_location(const struct report *report, struct scan *scan, int column);
/* Steps a scan whose columns start with a part and a place to its next selected row, and returns
 * the place's location; null at the end. */
const struct location *next_selected_place(const struct report *report, struct scan *scan);
