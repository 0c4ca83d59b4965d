/* The columns of the data view, for code that reads its table. */
#pragma once

#include "views/view.h"

enum data_column {
    DATA_PLACE, /* only by line */

    /* The heaviest of the objects that share the row. By type, all but the type only describe it.
     */
    DATA_OBJECT,
    DATA_KIND,
    DATA_NAME,
    DATA_TYPE,
    DATA_TYPE_SIZE,
    DATA_TYPE_INFERRED,
    DATA_SITE, /* the line that allocated the object, or the function that owns it */
    DATA_DEFINED_IN,
    DATA_CALL_STACK, /* only by stack */

    /* By field and by line. */
    DATA_MEMBER,
    DATA_FIELD,
    DATA_OFFSET,
    DATA_SIZE,

    DATA_BYTES,
    DATA_READS,
    DATA_WRITES,
    DATA_BYTES_READ,
    DATA_BYTES_WRITTEN,
    DATA_SPANNING_READS, /* by field and by line: that began in an earlier member */
    DATA_SPANNING_WRITES,

    /* Of the heap, by object, stack and type. */
    DATA_BLOCKS,
    DATA_BYTES_ALLOCATED,
    DATA_PEAK_BYTES,

    /* By line. */
    DATA_ADDRESS_MIN,
    DATA_ADDRESS_MAX,
    DATA_STRIDE,
    DATA_PHYSICAL_MIN,
    DATA_PHYSICAL_MAX,
    DATA_COLUMN_COUNT
};

/* Of a row: DATA_READS or DATA_WRITES, with those that began in an earlier member. */
static inline int64_t data_touches(const union cell *row, enum data_column column)
{
    return add_counts(row[column].number, row[column + DATA_SPANNING_READS - DATA_READS].number);
}

void data_print(const struct report *report, struct page *page);
