/* Particles fall towards each other through a grid. Six stages feed one another, in a cycle. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 40000,
    SIDE = 128,
    STEPS = 20
};

struct particle {
    double x, y;
    double vx, vy;
    float mass;
    char name[18];
    long id;
};

static double density[SIDE * SIDE], pull[SIDE * SIDE];

static void scatter(struct particle *p, int count)
{
    for (; count--; p++)
        *p = (struct particle){.x = 32 + 64 * drand48(), .y = 32 + 64 * drand48(), .mass = 1};
}

static void deposit(const struct particle *p, int count)
{
    memset(density, 0, sizeof density);
    for (; count--; p++)
        density[(int)p->y * SIDE + (int)p->x] += p->mass;
}

static void smooth(void)
{
    for (int i = SIDE; i < SIDE * (SIDE - 1); i++)
        pull[i] = (density[i - SIDE] + density[i] + density[i + SIDE]) / 1000;
}

static void advance(struct particle *p, int count)
{
    for (; count--; p++) {
        int cell = (int)p->y * SIDE + (int)p->x;
        p->vx += pull[cell + 1] - pull[cell - 1];
        p->vy += pull[cell + SIDE] - pull[cell - SIDE];
        p->x += p->vx;
        p->y += p->vy;
    }
}

static double drift(const struct particle *now, const struct particle *before, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += fabs(now[i].x - before[i].x);
    return total / count;
}

int main(void)
{
    struct particle *particles = calloc(COUNT, sizeof *particles);
    struct particle *saved = calloc(COUNT, sizeof *saved);
    if (!particles || !saved)
        abort();
    scatter(particles, COUNT);
    for (int step = 0; step < STEPS; step++) {
        if (step % 10 == 0)
            memcpy(saved, particles, COUNT * sizeof *saved);
        deposit(particles, COUNT);
        smooth();
        advance(particles, COUNT);
    }
    printf("The mean drift is %g\n", drift(particles, saved, COUNT));
    free(saved);
    free(particles);
    return EXIT_SUCCESS;
}
