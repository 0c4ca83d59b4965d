/* Usage: deflate SIZE. Compresses that much text with zlib, expands it and checks the result. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

int main(int argc, char **argv)
{
    uLongf size = atol(argv[1]), packed_size = compressBound(size), unpacked_size = size;
    volatile Bytef *text = malloc(size), *unpacked = malloc(size);
    Bytef *packed = malloc(packed_size);
    for (uLongf i = 0; i < size; i++)
        text[i] = 'a' + i * i / 7 % 13; /* @make */
    if (compress(packed, &packed_size, (Bytef *)text, size) != Z_OK ||
        uncompress((Bytef *)unpacked, &unpacked_size, packed, packed_size) != Z_OK)
        return 1;
    long matches = 0;
    for (uLongf i = 0; i < size; i++)
        matches += unpacked[i] == 'a' + i * i / 7 % 13; /* @check */
    printf("%ld\n", matches);
    return 0;
}
