/* Statements whose executions follow from arithmetic. Run it with no arguments. */
#include "scale.h"

volatile int sink;

__attribute__((noinline)) int twice(int value)
{
    sink = value; /* @called */
    return 2 * value;
}

void never_called(void)
{
    sink = 1; /* @never-called */
}

/* Their layout is what is tested. */
/* clang-format off */
void one_line_statements(int ten)
{
    for (int i = 0; i < ten; i++) sink = i; /* @one-line-loop */
    sink = 1; sink = 2; sink = 3; /* @three-statements */
    for (int i = 0; i < 3; i++) for (int j = 0; j < 4; j++) sink = j; /* @nested-loops */
    int left = 5;
    do sink = left; while (--left); /* @do-while */
    switch (ten) { case 6: sink = 1; case 7: sink = 2; case 8: sink = 3; case 9: sink = 4; case 10: sink = 5; } /* @switch */
}
/* clang-format on */

int main(int argc, char **argv)
{
    int trips = 1000 * argc;
    one_line_statements(10 * argc);
    for (int i = 0; i < trips; i++) {   /* @header */
        sink = twice(i) + twice(i + 1); /* @two-calls */
        if (i % 4 == 0)
            scale(); /* @first-caller */
        scale();     /* @second-caller */
        if (sink < 0)
            twice(-1); /* @not-taken */
    }
    return 0;
}
