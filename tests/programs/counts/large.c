/* A line table of over 3 MiB, nearly all of it in a function that never runs. */
volatile int sink;

void never_called(void)
{
    sink = 1; /* @never-called */
    __asm__(".rept 300000; .loc 1 7; nop; .loc 1 9000000; nop; .endr");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        sink = 2; /* @not-taken */
    return 0;
}
