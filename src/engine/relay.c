#include "engine/relay.h"

#include "base/hot.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#define SLOTS 256
#define WAKE_SLOTS 64

struct slot {
    uint64_t address[BATCH_ROOM] __attribute__((aligned(64)));
    uint32_t actor[BATCH_ROOM];
    uint32_t use[BATCH_ROOM];
    uint16_t shape[BATCH_ROOM];
    uint32_t site[BATCH_ROOM];
    uint32_t run_exit[BATCH_ROOM];
    uint16_t run_end[BATCH_ROOM];
    struct mark marks[BATCH_ROOM];
    bool is_change;
    struct batch batch;
    struct change change;
};

struct relay { /* NOLINT(*.Padding): each side writes a cache line of its own */
    struct analysis *analysis;
    bool may_thread;
    bool has_thread;
    pthread_t thread;
    sem_t work;
    atomic_bool must_end;
    atomic_size_t filled __attribute__((aligned(128)));
    atomic_size_t done __attribute__((aligned(128)));
    pthread_mutex_t turn; /* to run the analysis */
    struct slot slots[SLOTS];
};

struct relay *relay_create(struct analysis *analysis)
{
    struct relay *relay = pages_allocate(sizeof *relay, false);
    relay->analysis = analysis;
    relay->may_thread = true;
    sem_init(&relay->work, false, 0);
    pthread_mutex_init(&relay->turn, NULL);
    return relay;
}

void relay_destroy(struct relay *relay)
{
    relay_rest(relay);
    sem_destroy(&relay->work);
    pthread_mutex_destroy(&relay->turn);
    pages_free(relay, sizeof *relay);
}

static size_t backlog(struct relay *relay)
{
    return relay->filled - relay->done;
}

/* Works until no more than `left` slots wait. */
static void work_down_to(struct relay *relay, size_t left)
{
    struct analysis *analysis = relay->analysis;
    while (backlog(relay) > left) {
        pthread_mutex_lock(&relay->turn);
        if (backlog(relay) > left) {
            struct slot *slot = &relay->slots[relay->done % SLOTS];
            if (slot->is_change)
                analysis->kind->change(analysis, &slot->change);
            else
                analysis->kind->consume(analysis, &slot->batch);
            relay->done++;
        }
        pthread_mutex_unlock(&relay->turn);
    }
}

static void *run_thread(void *data)
{
    struct relay *relay = data;
    while (!relay->must_end) {
        sem_wait(&relay->work);
        work_down_to(relay, 0);
    }
    return NULL;
}

static void start_thread(struct relay *relay)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    relay->must_end = false;
    relay->may_thread = relay->has_thread =
        pthread_create(&relay->thread, NULL, run_thread, relay) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static struct slot *free_slot(struct relay *relay)
{
    if (backlog(relay) == SLOTS)
        work_down_to(relay, SLOTS - WAKE_SLOTS);
    return &relay->slots[relay->filled % SLOTS];
}

static void hand_over(struct relay *relay)
{
    if (++relay->filled % WAKE_SLOTS)
        return;
    if (!relay->has_thread && relay->may_thread)
        start_thread(relay);
    sem_post(&relay->work);
}

#define COPY(array, count) memcpy(slot->array, batch->array, (count) * sizeof *slot->array)

void relay_batch(struct relay *relay, const struct batch *batch)
{
    const struct analysis *analysis = relay->analysis;
    struct slot *slot = free_slot(relay);
    slot->is_change = false;
    struct batch *copy = memcpy(&slot->batch, batch, sizeof *batch);
    size_t count = batch->access_count;
    copy->address = COPY(address, count);
    copy->shape = COPY(shape, count);
    copy->site = analysis->reach == REACH_CODE ? COPY(site, count) : NULL;
    copy->actor = analysis->needs & NEED_ACCESSES ? COPY(actor, count) : NULL;
    copy->use = batch->use ? COPY(use, count) : NULL;
    copy->run_count = analysis->needs & NEED_RUNS ? batch->run_count : 0;
    copy->run_exit = COPY(run_exit, copy->run_count);
    copy->run_end = COPY(run_end, copy->run_count);
    copy->mark_count = analysis->needs & (NEED_CALLS | NEED_HEAP) ? batch->mark_count : 0;
    copy->marks = COPY(marks, copy->mark_count);
    hand_over(relay);
}

void relay_change(struct relay *relay, const struct change *change)
{
    if (!relay->analysis->kind->change)
        return;
    struct slot *slot = free_slot(relay);
    slot->is_change = true;
    slot->change = *change;
    hand_over(relay);
}

void relay_settle(struct relay *relay)
{
    work_down_to(relay, 0);
}

void relay_rest(struct relay *relay)
{
    relay_settle(relay);
    if (!relay->has_thread)
        return;
    relay->must_end = true;
    sem_post(&relay->work);
    pthread_join(relay->thread, NULL);
    relay->has_thread = false;
}
