/* A 32-bit x86 program that needs no library, and exits with status 32. */
void _start(void)
{
    __asm__ volatile("int $0x80" : : "a"(1), "b"(32));
}
