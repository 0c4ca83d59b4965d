/* Built twice, with different values of NAME and the same layout. */
static volatile int sink;

void NAME(void)
{
    sink = 1; /* @plugin */
}
