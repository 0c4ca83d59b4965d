/* The text of Lackey's and Dinero's formats, in which a record is a kind, an address and a size. */
#pragma once

#include "trace/references.h"
#include "trace/sink.h"

struct plain_writer;

/* For one program image. Borrows the code. */
struct plain_writer *plain_writer_create(enum listing_format format, const struct code *code);
void plain_writer_destroy(struct plain_writer *writer);

void plain_write(const struct plain_writer *writer, struct references references,
                 struct sink *sink);

/* A short cut for a full trace: writes all fetches and accesses of a batch, at their virtual
 * addresses, as gathering and then writing them would. Adds the records to `counts`, by kind, and
 * returns their number. */
size_t plain_write_batch(struct plain_writer *writer, const struct batch *batch,
                         struct repetition *repetition, struct sink *sink,
                         uint64_t counts[REFERENCE_KINDS]);
