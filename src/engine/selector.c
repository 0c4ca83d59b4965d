#include "engine/selector.h"

#include "base/glob.h"

enum action {
    KNOWN = 1,
    TOGGLE = 2,
    ZERO_BEFORE = 4,
    DUMP_BEFORE = 8,
    DUMP_AFTER = 16,
};

void selector_init(struct selector *selector, struct parts *parts)
{
    *selector = (struct selector){.parts = parts};
    tally_init(&selector->actions);
}

void selector_deinit(struct selector *selector)
{
    tally_deinit(&selector->actions);
}

bool triggers_need_calls(const struct triggers *triggers)
{
    return triggers->toggle_collect || triggers->zero_before || triggers->dump_before ||
           triggers->dump_after;
}

static const struct source_function *source_of(const struct selector *selector, uint32_t function)
{
    return places_get_function(selector->parts->process->places, function)->source;
}

static bool matches(char *const *patterns, const struct source_function *function)
{
    for (; patterns && *patterns; patterns++)
        if ((function->name && glob_matches_name(*patterns, function->name)) ||
            g_strcmp0(*patterns, function->symbol) == 0)
            return true;
    return false;
}

static unsigned actions_of(struct selector *selector, uint32_t function)
{
    uint64_t *actions = tally_at(&selector->actions, function);
    if (!*actions) {
        const struct triggers *options = &selector->parts->settings->triggers;
        const struct source_function *source = source_of(selector, function);
        *actions = KNOWN | (matches(options->toggle_collect, source) ? TOGGLE : 0) |
                   (matches(options->zero_before, source) ? ZERO_BEFORE : 0) |
                   (matches(options->dump_before, source) ? DUMP_BEFORE : 0) |
                   (matches(options->dump_after, source) ? DUMP_AFTER : 0);
    }
    return *actions;
}

bool selector_watches(struct selector *selector, uint32_t function)
{
    return actions_of(selector, function) != KNOWN;
}

void selector_follow(const struct selector *selector, const struct thread *thread)
{
    bool collects = selector->parts->settings->triggers.collect_at_start ^ selector->is_toggled ^
                    thread->is_toggled;
    dispatch_switch(selector->parts->dispatch, thread->number,
                    selector->is_instrumenting && collects);
}

/* Returns how many calls were in progress before. */
static guint count_activity(struct thread *thread, uint32_t function, int change)
{
    if (!thread->activity)
        thread->activity = g_hash_table_new(NULL, NULL);
    void *key = GUINT_TO_POINTER(function);
    guint before = GPOINTER_TO_UINT(g_hash_table_lookup(thread->activity, key));
    if (before || change > 0)
        g_hash_table_insert(thread->activity, key, GUINT_TO_POINTER(before + change));
    return before;
}

static void dump(struct selector *selector, const char *option, uint32_t function)
{
    const struct source_function *source = source_of(selector, function);
    g_autofree char *cause =
        g_strdup_printf("%s=%s", option, source->name ? source->name : source->symbol);
    parts_dump(selector->parts, NULL, cause);
}

static void toggle_if_asked(struct selector *selector, struct thread *thread, unsigned actions)
{
    thread->is_toggled ^= (actions & TOGGLE) != 0;
    selector_follow(selector, thread);
}

void selector_enter(struct selector *selector, struct thread *thread, uint32_t function)
{
    if (count_activity(thread, function, 1) != 0)
        return;
    unsigned actions = actions_of(selector, function);
    if (actions & DUMP_BEFORE)
        dump(selector, "--dump-before", function);
    else if (actions & ZERO_BEFORE)
        parts_zero(selector->parts);
    toggle_if_asked(selector, thread, actions);
}

void selector_leave(struct selector *selector, struct thread *thread, uint32_t function)
{
    if (count_activity(thread, function, -1) != 1)
        return;
    unsigned actions = actions_of(selector, function);
    if (actions & DUMP_AFTER)
        dump(selector, "--dump-after", function);
    toggle_if_asked(selector, thread, actions);
}
