/* Finds movement in a made-up video. It wastes some work, which docs/tutorial.md tracks down. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH 250
#define HEIGHT 400
#define FRAMES 40
#define QUEUE_LENGTH 4

struct frame {
    uint8_t pixels[HEIGHT][WIDTH];
};

struct queue {
    struct frame slots[QUEUE_LENGTH];
    unsigned first, count;
};

static void capture(struct frame *frame, int time)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int is_ball = abs(x - 5 * time) < 20 && abs(y - 9 * time) < 20;
            frame->pixels[y][x] = is_ball ? 250 : (x * y + time) % 16;
        }
    }
}

static void enqueue(struct queue *queue, const struct frame *frame)
{
    memcpy(&queue->slots[(queue->first + queue->count++) % QUEUE_LENGTH], frame, sizeof *frame);
}

static void dequeue(struct queue *queue, struct frame *frame)
{
    memcpy(frame, &queue->slots[queue->first++ % QUEUE_LENGTH], sizeof *frame);
    queue->count--;
}

static void smooth(struct frame *out, const struct frame *in)
{
    memset(out, 0, sizeof *out); /* for the border */
    for (int y = 0; y < HEIGHT; y++) {
        const uint8_t *row = in->pixels[y];
        for (int x = 1; x < WIDTH - 1; x++)
            out->pixels[y][x] = (row[x - 1] + 2 * row[x] + row[x + 1]) / 4;
    }
}

static int count_moving(const struct frame *frame, const struct frame *background)
{
    int moving = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            moving += abs(frame->pixels[y][x] - background->pixels[y][x]) > 64;
    return moving;
}

static void learn(struct frame *background, const struct frame *frame)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            background->pixels[y][x] = (7 * background->pixels[y][x] + frame->pixels[y][x]) / 8;
}

int main(void)
{
    static struct queue queue;
    static struct frame camera, current, smoothed, background;
    long moving = 0;
    for (int time = 0; time < FRAMES;) {
        while (queue.count < QUEUE_LENGTH) {
            capture(&camera, time++);
            enqueue(&queue, &camera);
        }
        while (queue.count > 0) {
            dequeue(&queue, &current);
            smooth(&smoothed, &current);
            moving += count_moving(&smoothed, &background);
            learn(&background, &smoothed);
        }
    }
    printf("%ld pixels moved\n", moving);
    return EXIT_SUCCESS;
}
