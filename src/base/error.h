/* The one error convention: a function that can fail takes a GError ** last and returns false or
 * null. The message names the cause and, where there is one, the remedy. Only src/cli prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BANDSAW_ERROR g_quark_from_static_string("bandsaw")

enum error_code {
    ERROR_FAILED,
    ERROR_USAGE,        /* the command line is wrong */
    ERROR_NOT_RUNNABLE, /* the program exists but cannot be run */
    ERROR_NOT_FOUND,    /* the program does not exist */
};

/* These set the error and evaluate to false, for `return fail(error, ...)`. */
#define fail_as(error, code, ...) (g_set_error(error, BANDSAW_ERROR, code, __VA_ARGS__), false)
#define fail(error, ...) fail_as(error, ERROR_FAILED, __VA_ARGS__)
#define fail_usage(error, ...) fail_as(error, ERROR_USAGE, __VA_ARGS__)
