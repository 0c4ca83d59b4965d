/* With --gc-sections, `unused` keeps its line rows. They start at address 0 and reach past main. */
#define TIMES_8(code) code code code code code code code code

volatile int cell;

void unused(void)
{
    TIMES_8(TIMES_8(TIMES_8(cell += 3; cell *= 5; __asm__ volatile("nop; nop; nop; nop");)))
}

int main(void) { cell = 1; cell = 2; cell = 3; cell = 4; cell = 5; cell = 6; return 0; } /* @main */
