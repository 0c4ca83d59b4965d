/* Numbers as text, for the loops that write tens of millions of records a second; printf would take
 * most of their time. Each function returns the end of its text, and may write up to DIGITS_SLACK
 * bytes beyond it. */
#pragma once

#include "base/hot.h"

#include <stdint.h>
#include <string.h>

#define DIGITS_SLACK 16

#define put_literal(out, text) ((char *)mempcpy(out, text, sizeof(text) - 1))

/* In lower case, with zeros in front up to `least` digits, which is from 1 to 16. */
HOT_INLINE char *put_hex(char *out, uint64_t value, unsigned least)
{
    typedef uint64_t words __attribute__((vector_size(16)));
    typedef int8_t bytes __attribute__((vector_size(16)));
    unsigned unused = (unsigned)__builtin_clzll(value | UINT64_C(1) << 4 * (least - 1)) / 4;
    words pairs = {__builtin_bswap64(value << 4 * unused)};
    bytes digits = __builtin_shufflevector((bytes)(pairs >> 4), (bytes)pairs, 0, 16, 1, 17, 2, 18,
                                           3, 19, 4, 20, 5, 21, 6, 22, 7, 23) &
                   15;
    digits += '0' + ((digits > 9) & ('a' - '9' - 1));
    memcpy(out, &digits, sizeof digits);
    return out + 16 - unused;
}

HOT_INLINE char *put_address(char *out, uint64_t address)
{
    return put_hex(put_literal(out, "0x"), address, 1);
}

#define EIGHT_DIGITS 100000000

/* The eight decimal digits of a value, one to a byte, in the order of memory. Each step halves all
 * groups at once, and divides by multiplying. */
HOT_INLINE uint64_t decimal_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

HOT_INLINE char *put_digits(char *out, uint32_t value, bool keeps_zeros)
{
    uint64_t digits = decimal_digits(value);
    unsigned unused = keeps_zeros ? 0 : (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    digits = (digits | UINT64_C(0x3030303030303030)) >> 8 * unused;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - unused;
}

HOT_INLINE char *put_decimal(char *out, uint64_t value)
{
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    uint64_t high = value / EIGHT_DIGITS;
    if (high >= EIGHT_DIGITS)
        out = put_digits(put_digits(out, high / EIGHT_DIGITS, false), high % EIGHT_DIGITS, true);
    else if (high)
        out = put_digits(out, high, false);
    return put_digits(out, value % EIGHT_DIGITS, high);
}
