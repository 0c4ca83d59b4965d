/* Usage: footprint words|bytes MEGABYTES. Writes that much memory and reads it back. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    size_t size = strtoul(argv[2], NULL, 10) * 1000 * 1000;
    void *memory = calloc(size, 1);
    if (!memory)
        return EXIT_FAILURE;
    volatile uint64_t *words = memory;
    volatile uint8_t *bytes = memory;

    if (strcmp(argv[1], "words") == 0) {
        for (size_t i = 0; i < size / sizeof *words; i++)
            words[i] = i;
    } else {
        for (size_t i = 0; i < size; i += 2) {
            bytes[i] = 1;
            bytes[i + 1] = 2;
        }
    }

    unsigned long sum = 0;
    for (size_t i = 0; i < size / sizeof *words; i++)
        sum += words[i];
    printf("%lu\n", sum);
    free(memory);
    return EXIT_SUCCESS;
}
