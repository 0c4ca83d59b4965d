/* The viewer: one HTML document that holds its script, style and data, and asks for nothing else.
 * Its size is capped; the rows that do not fit are known to it as sums. */
#pragma once

#include "views/query.h"

/* A new string. The query's selection must be for FORMAT_TEXT, since the page ranks as text does.
 */
GString *viewer_document(struct query *query, GError **error);
