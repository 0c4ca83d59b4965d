/* Client requests that both sides know, by the codes of Valgrind's callgrind.h and cachegrind.h. */
#pragma once

enum request_code {
    REQUEST_DUMP = 0x43540000,
    REQUEST_ZERO,
    REQUEST_TOGGLE,
    REQUEST_DUMP_AT,
    REQUEST_START,
    REQUEST_STOP,
    REQUEST_CACHEGRIND_START = 0x43470000,
    REQUEST_CACHEGRIND_STOP,
};
