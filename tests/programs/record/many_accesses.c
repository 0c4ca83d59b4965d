/* Makes 2^32 + 32 one-byte reads on one line, as quickly as that can be recorded. */
#define READ(n) cells[n]
#define READ_8(n) READ(n), READ(n + 1), READ(n + 2), READ(n + 3), READ(n + 4), READ(n + 5), READ(n + 6), READ(n + 7)

static volatile char cells[32];

int main(void)
{
    for (long i = 0; i < (1L << 27) + 1; i++)
        READ_8(0), READ_8(8), READ_8(16), READ_8(24); // @read
    return 0;
}
