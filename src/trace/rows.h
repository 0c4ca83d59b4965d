/* The text of the CSV format, which has each reference with its time, level, source and data. */
#pragma once

#include "trace/references.h"
#include "trace/sink.h"
#include "trace/timing.h"

#define ROWS_HEADER                                                                                \
    "cycle,thread,kind,size,virtual_address,physical_address,level,instruction_address,file,line," \
    "function,variable,member\n"

struct row_writer;

/* For one program image. Borrows the process. */
struct row_writer *row_writer_create(const struct trace_settings *settings,
                                     const struct process *process);
void row_writer_destroy(struct row_writer *writer);

/* The references are of the timing's batch. Unless addresses are virtual, theirs have been
 * translated. */
void rows_write(struct row_writer *writer, struct references references, struct timing *timing,
                struct sink *sink);
