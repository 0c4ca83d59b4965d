#include "engine/troubles.h"

#include "base/units.h"
#include "engine/machine.h"

#include <inttypes.h>

static char *describe_place(struct troubles *troubles, uint64_t address)
{
    struct places *places = troubles->process->places;
    struct module *module = mappings_module_at(troubles->mappings, address);
    const struct place *place = places_get(places, places_at(places, module, address));
    if (place->charged)
        place = places_get(places, place->charged);
    const struct source_position *position = place->position;
    const char *name = position->function->name;
    if (position->file)
        return g_strdup_printf("%s:%u%s%s", position->file, position->line, name ? " in " : "",
                               name ? name : "");
    return g_strdup_printf("%s+0x%" PRIx64 "%s%s", module->path, address - module->bias,
                           name ? " in " : "", name ? name : "");
}

void troubles_note(struct troubles *troubles, const struct trouble_event *event)
{
    if (event->kind == TROUBLE_MAPPING) {
        if (!troubles->has_told_of_mapping)
            process_tell(troubles->process,
                         "the program was refused a mapping of %s. Valgrind has no room for 64 GB "
                         "or more unless mmap is given a high address; have the program reserve "
                         "less.",
                         format_bytes(event->value).text);
        troubles->has_told_of_mapping = true;
        return;
    }
    const struct extension *extension =
        machines[troubles->process->architecture].classify(event->code);
    if (!extension)
        return;
    g_autofree char *place = describe_place(troubles, event->value % ADDRESS_LIMIT);
    g_free(troubles->fatal);
    troubles->fatal =
        g_strdup_printf("stopped at %s that Valgrind cannot run, at %s. Rebuild that code with %s.",
                        extension->instruction, place, extension->flag);
}
