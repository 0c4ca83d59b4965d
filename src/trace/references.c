#include "trace/references.h"

#include "base/hot.h"

bool repetition_goes_on(struct repetition *repetition, const struct code *code,
                        const struct batch *batch, size_t run)
{
    uint32_t id = batch->run_exit[run];
    const struct exit *exit = code_exit(code, id);
    bool goes_on = repetition->address && repetition->thread == batch->thread &&
                   exit_fetches(exit) &&
                   repetition->address == code_block(code, exit->block)->form.address;
    repetition->address =
        exit->form.kind == EXIT_REPEAT ? code_last_instruction(code, id)->address : 0;
    repetition->thread = batch->thread;
    return goes_on;
}

void gatherer_init(struct gatherer *gatherer, const struct trace_settings *settings,
                   const struct process *process, struct focus *focus)
{
    *gatherer =
        (struct gatherer){settings, process, focus,
                          .references = g_array_new(false, false, sizeof(struct reference))};
}

void gatherer_deinit(struct gatherer *gatherer)
{
    g_clear_pointer(&gatherer->references, g_array_unref);
}

HOT_INLINE struct reference *make_room(struct gatherer *gatherer, size_t count)
{
    if (G_UNLIKELY(count > gatherer->references->len))
        g_array_set_size(gatherer->references, 2 * count);
    return (struct reference *)gatherer->references->data;
}

HOT_LOOP static size_t gather_all(struct gatherer *gatherer, const struct batch *batch)
{
    const struct code *code = &gatherer->process->code;
    size_t count = 0, access = 0;
    for (size_t run = 0; run < batch->run_count; run++) {
        const struct exit *exit = code_exit(code, batch->run_exit[run]);
        const struct block *block = code_block(code, exit->block);
        uint32_t next =
            block->first_instruction + repetition_goes_on(&gatherer->repetition, code, batch, run);
        uint32_t end = block->first_instruction + exit_fetches(exit);
        struct reference *references =
            make_room(gatherer, count + exit_fetches(exit) + batch->run_end[run] - access);
        for (; access < batch->run_end[run]; access++) {
            for (uint32_t own = code_site(code, batch->site[access])->instruction; next <= own;
                 next++)
                refer_to_fetch(&references[count++], code, next, run, access);
            refer_to_access(&references[count++], batch, access);
        }
        for (; next < end; next++)
            refer_to_fetch(&references[count++], code, next, run, access);
    }
    return count;
}

static size_t gather_accesses(struct gatherer *gatherer, const struct batch *batch)
{
    struct reference *references = make_room(gatherer, batch->access_count);
    for (size_t i = 0; i < batch->access_count; i++)
        refer_to_access(&references[i], batch, i);
    return batch->access_count;
}

/* An access that is kept for its variable brings the fetch of its instruction along. */
static size_t keep_focus(const struct gatherer *gatherer, const struct batch *batch,
                         struct references all)
{
    const struct process *process = gatherer->process;
    const struct reference *skipped_fetch = NULL;
    size_t count = 0;
    for (const struct reference *next = all.first; next < all.first + all.count; next++) {
        uint32_t instruction = reference_instruction(&process->code, batch, next);
        bool is_kept = focus_has_place(gatherer->focus, process,
                                       code_instruction(&process->code, instruction)->place);
        if (next->kind == REFERENCE_FETCH) {
            skipped_fetch = is_kept ? NULL : next;
        } else if (batch->use &&
                   focus_has_use(gatherer->focus, process, batch->use[next->access])) {
            if (skipped_fetch)
                all.first[count++] = *skipped_fetch;
            skipped_fetch = NULL;
            is_kept = true;
        }
        if (is_kept)
            all.first[count++] = *next;
    }
    return count;
}

static size_t join_modifications(const struct code *code, const struct batch *batch,
                                 struct references all)
{
    size_t count = MIN(all.count, 1);
    for (size_t i = 1; i < all.count; i++) {
        struct reference *previous = &all.first[count - 1], *next = &all.first[i];
        if (previous->kind == REFERENCE_READ && next->kind == REFERENCE_WRITE &&
            next->access == previous->access + 1 && is_modification(batch, previous->access) &&
            reference_instruction(code, batch, previous) ==
                reference_instruction(code, batch, next))
            previous->kind = REFERENCE_MODIFY;
        else
            all.first[count++] = *next;
    }
    return count;
}

struct references gather_references(struct gatherer *gatherer, const struct batch *batch)
{
    size_t count = gatherer->settings->lists_fetches ? gather_all(gatherer, batch)
                                                     : gather_accesses(gatherer, batch);
    struct references references = {(struct reference *)gatherer->references->data, count};
    if (gatherer->focus)
        references.count = keep_focus(gatherer, batch, references);
    if (gatherer->settings->listing == LISTING_LACKEY)
        references.count = join_modifications(&gatherer->process->code, batch, references);
    return references;
}
