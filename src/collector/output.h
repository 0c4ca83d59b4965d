/* The collector's end of the channel. Valgrind runs one thread at a time, so nothing here locks.
 * If the engine goes away, records are dropped and instrumentation is asked to stop. */
#pragma once

#include "collector/core.h"
#include "stream/channel.h"

/* Translated code flushes once it has staged this much... */
#define FLUSH_WORDS 8192
/* ...but only some blocks check, and the others may add this much in between. */
#define UNCHECKED_WORDS (STAGING_WORDS - FLUSH_WORDS - 4 * (uint64_t)RECORD_MAX_WORDS)

/* Stays at one address, also across a fork. */
extern struct channel *channel;
/* The next free word of the staging area. While translated code runs, that has the true one. */
extern uint64_t *output_cursor;

void output_open(int socket, int memory, bool show_log);
bool output_is_open(void);
void output_flush(void);

/* Stages an event made of a fixed part and a text, which may be null. */
void output_event(enum event_kind kind, const void *payload, size_t size, const char *text);
void output_word_event(enum event_kind kind, uint64_t word);
/* Stages an event whose zeroed payload the caller fills. */
void *output_reserve(enum event_kind kind, size_t size);
/* Waits until the engine has answered the event staged last. */
void output_await_reply(void);

/* The run that was staged last stopped at this instruction. */
void output_cut_last_run(uint64_t address);

void output_before_fork(void);
void output_after_fork(bool is_child);
/* Keeps the channel open across exec, and returns the option that names it. */
const char *output_before_exec(void);
