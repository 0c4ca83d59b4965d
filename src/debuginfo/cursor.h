/* A bounds-checked reader of little-endian DWARF numbers. Past the end, every byte reads as zero.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *next, *end;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->next < cursor->end ? cursor->end - cursor->next : 0;
}

/* Splits off the next `size` bytes, or as many as there are. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->next;
    cursor->next += size < cursor_left(cursor) ? size : cursor_left(cursor);
    return (struct cursor){start, cursor->next};
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && i < sizeof value && cursor->next < cursor->end; i++)
        value |= (uint64_t)*cursor->next++ << (8 * i);
    return value;
}

/* Signed numbers are returned modulo 2^64. */
static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (value ^ sign) - sign;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned bits = 0;
    do {
        byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return is_signed && bits < 64 ? sign_extend(value, bits) : value;
}
