/* The DRAM simulators that read memory traffic: how each spells a request, and how to run it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* No record is longer, with DIGITS_SLACK. */
#define REQUEST_MAX_LENGTH 96

struct dram_request {
    uint64_t address;
    uint64_t time; /* in the reader's clocks */
    bool is_write;
};

/* What a simulator must be told about a finished trace. */
struct simulation {
    const char *path; /* of the uncompressed file */
    uint64_t clocks;  /* enough to serve every request */
    uint64_t hertz;
    uint64_t memory_size; /* above every address, or 0 if that is not known */
    uint32_t line_size;
    bool overtakes_reads; /* a line may be written while its read still waits */
};

struct simulator {
    const char *name, *title;
    uint64_t hertz;      /* its clock with its sample device; 0 if its traces have no times */
    const char *trailer; /* the end of every trace */
    char *(*put)(char *out, const struct dram_request *request);
    /* Appends a shell command that reads the whole trace, and may set a sentence to follow it. */
    void (*advise)(const struct simulation *simulation, GString *command, char **remark);
};

/* Ends with a null name. */
extern const struct simulator simulators[];
