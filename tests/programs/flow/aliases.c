/* Calls of functions that the C library also knows by older names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char text[] = "12 monkeys";
volatile long sink;

int main(void)
{
    sink = strchr(text, 'm') - text;  /* @strchr */
    sink = strrchr(text, 'm') - text; /* @strrchr */
    sink = strtol(text, NULL, 10);    /* @strtol */
    sink = sscanf(text, "%*d");       /* @sscanf */
    return 0;
}
