extern volatile int sink;

static inline __attribute__((always_inline)) void scale(void)
{
    sink = sink * 3 % 1000; /* @inlined */
}
