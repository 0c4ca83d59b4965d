#include "engine/threads.h"

/* Threads are numbered as they are created, and show up when they first run. */
#define MAX_UNSEEN_THREADS 65536

static void free_thread(void *data)
{
    struct thread *thread = data;
    g_clear_pointer(&thread->activity, g_hash_table_unref);
    g_free(thread);
}

void threads_init(struct threads *threads, struct calls *calls)
{
    *threads = (struct threads){.calls = calls,
                                .live = g_hash_table_new_full(NULL, NULL, NULL, free_thread)};
}

void threads_deinit(struct threads *threads)
{
    g_hash_table_unref(threads->live);
}

static void add(struct threads *threads, struct thread *thread, uint32_t number)
{
    thread->number = number;
    g_hash_table_insert(threads->live, GSIZE_TO_POINTER(number), thread);
    threads->count = MAX(threads->count, number);
}

bool threads_run(struct threads *threads, const struct thread_event *event)
{
    if (!event->number || event->number > MIN(threads->count + MAX_UNSEEN_THREADS, INT32_MAX))
        return false;
    struct calls *calls = threads->calls;
    struct thread *thread = g_hash_table_lookup(threads->live, GSIZE_TO_POINTER(event->number));
    bool is_new = !thread;
    if (is_new)
        add(threads, thread = g_new0(struct thread, 1), event->number);
    calls_switch_thread(calls, thread);
    if (is_new || thread->pointer != event->thread_pointer)
        dispatch_change(calls->dispatch,
                        (struct change){.kind = CHANGE_THREAD,
                                        .address = event->thread_pointer % ADDRESS_LIMIT,
                                        .source = event->stack_pointer % ADDRESS_LIMIT});
    thread->pointer = event->thread_pointer;
    if (is_new && calls_are_followed(calls))
        calls_begin_thread(calls, event->stack_pointer);
    return true;
}

static void run_again(struct calls *calls, struct thread *thread)
{
    if (thread)
        calls_switch_thread(calls, thread);
    else
        calls->thread = NULL;
}

void threads_end(struct threads *threads, uint64_t number)
{
    struct calls *calls = threads->calls;
    struct thread *thread = g_hash_table_lookup(threads->live, GSIZE_TO_POINTER(number));
    struct thread *running = calls->thread;
    if (!thread)
        return;
    calls_switch_thread(calls, thread);
    calls_end_thread(calls);
    dispatch_change(calls->dispatch, (struct change){.kind = CHANGE_THREAD_END});
    run_again(calls, running == thread ? NULL : running);
    g_hash_table_remove(threads->live, GSIZE_TO_POINTER(number));
}

static int compare_threads(gconstpointer a, gconstpointer b)
{
    return (int)((const struct thread *)a)->number - (int)((const struct thread *)b)->number;
}

static GList *list_threads(const struct threads *threads)
{
    return g_list_sort(g_hash_table_get_values(threads->live), compare_threads);
}

void threads_end_others(struct threads *threads)
{
    g_autoptr(GList) all = list_threads(threads);
    for (const GList *link = all; link; link = link->next) {
        struct thread *thread = link->data;
        if (thread == threads->calls->thread)
            continue;
        /* The end of their calls is no reason to dump. */
        g_clear_pointer(&thread->activity, g_hash_table_unref);
        threads_end(threads, thread->number);
    }
}

void threads_renumber(struct threads *threads)
{
    struct thread *survivor = threads->calls->thread;
    threads->count = 0;
    if (!survivor)
        return;
    g_hash_table_steal(threads->live, GSIZE_TO_POINTER(survivor->number));
    add(threads, survivor, 1);
    calls_switch_thread(threads->calls, survivor);
}

void threads_unwind(struct threads *threads)
{
    struct calls *calls = threads->calls;
    struct thread *running = calls->thread;
    g_autoptr(GList) all = list_threads(threads);
    for (const GList *link = all; link; link = link->next) {
        calls_switch_thread(calls, link->data);
        calls_unwind_thread(calls);
        calls_drop_suspended(calls);
    }
    run_again(calls, running);
}
