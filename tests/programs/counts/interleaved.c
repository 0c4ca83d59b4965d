/* Independent statements, whose instructions an optimiser mixes and merges. Each runs 1,000 times.
 */
unsigned values[8];

__attribute__((noinline)) unsigned mix(const unsigned *in, unsigned seed)
{
    unsigned a = (in[0] * seed + 11) ^ (in[1] >> 3);
    unsigned b = (in[2] * seed + 13) ^ (in[3] >> 5);
    unsigned c = (in[4] * a + b) / (seed | 1);
    unsigned d = seed & 2 ? a + 7 : b + 7;
    return a * d + b * c;
}

int main(void)
{
    for (unsigned i = 0; i < 1000; i++)
        values[i % 8] = mix(values, i);
    return 0;
}
