#include "viewer/document.h"

#include "base/embed.h"
#include "viewer/slices.h"
#include "viewer/sources.h"
#include "viewer/tables.h"
#include "views/parts.h"

#include <string.h>

EMBED_TEXT(viewer_script, "viewer.js");
EMBED_TEXT(viewer_style, "viewer.css");

/* Source text gets what the tables leave of the data, which keeps a margin below 20 MB. */
#define TABLE_BYTES ((size_t)12 * 1000 * 1000)
#define DATA_BYTES ((size_t)19 * 1000 * 1000)

static json_object *encode_menu(struct encoder *encoder, const GArray *choices)
{
    json_object *menu = json_object_new_array();
    for (size_t i = 0; i < choices->len; i++) {
        const struct choice *choice = &g_array_index(choices, struct choice, i);
        json_object *entry = json_object_new_object();
        json_object_object_add(entry, "value", encode_text(encoder, choice->value));
        json_object_object_add(entry, "label", encode_text(encoder, choice->label));
        json_object_array_add(menu, entry);
    }
    return menu;
}

/* The first slice may take half of the room, and the others share what it leaves. Locations belong
 * to a query, so the slices take turns in the one query, to share one dictionary of places. */
static bool add_slices(struct encoder *encoder, const GArray *slices, json_object *page,
                       GError **error)
{
    json_object *encoded = json_object_new_array();
    json_object_object_add(page, "slices", encoded);
    bool *own_parts = encoder->query->parts;
    for (size_t i = 0; i < slices->len; i++) {
        const struct slice *slice = &g_array_index(slices, struct slice, i);
        size_t sharers = i == 0 ? MIN(slices->len, 2) : slices->len - i;
        size_t room = TABLE_BYTES - MIN(encoder->size, TABLE_BYTES);
        encoder->query->parts = slice->parts;
        json_object *tables = encode_tables(encoder, room / sharers, error);
        encoder->query->parts = own_parts;
        if (!tables)
            return false;
        json_object *entry = json_object_new_object();
        json_object_object_add(entry, "process", encode_text(encoder, slice->process));
        json_object_object_add(entry, "part", encode_text(encoder, slice->part));
        json_object_object_add(entry, "tables", tables);
        json_object_array_add(encoded, entry);
    }
    return true;
}

static void append_options(GString *text, const char *option, char *const *values)
{
    for (; values && *values; values++)
        g_string_append_printf(text, "%s--%s %s", text->len ? " " : "", option, *values);
}

/* The options that the page was made with, so that nobody takes a part for the whole. */
static char *describe_selection(const struct selection *selection)
{
    g_autoptr(GString) text = g_string_new(selection->locals ? "--locals" : "");
    if (selection->fold_inlined)
        g_string_append(text, text->len ? " --fold-inlined" : "--fold-inlined");
    append_options(text, "process", (char *[]){selection->process, NULL});
    append_options(text, "part", (char *[]){selection->part, NULL});
    append_options(text, "focus", selection->focus);
    append_options(text, "ignore", selection->ignore);
    return g_utf8_make_valid(text->str, -1);
}

static json_object *encode_page(struct query *query, GError **error)
{
    g_autoptr(json_object) page = json_object_new_object();
    g_autoptr(Encoder) encoder = encoder_create(query, page);
    g_autoptr(Slices) slices = slices_create(query);
    g_autofree char *options = describe_selection(query->selection);
    g_autofree char *warning = describe_incompleteness(query);
    const char *command = profile_setting(query->profile, "command") ?: "";
    json_object_object_add(page, "command", encode_text(encoder, command));
    json_object_object_add(page, "options", encode_text(encoder, options));
    json_object_object_add(page, "warning", encode_text(encoder, warning));
    json_object_object_add(page, "note", encode_text(encoder, slices->note));
    json_object_object_add(page, "processes", encode_menu(encoder, slices->processes));
    json_object_object_add(page, "parts", encode_menu(encoder, slices->parts));
    if (!add_slices(encoder, slices->all, page, error))
        return NULL;
    encode_sources(encoder, DATA_BYTES - MIN(encoder->size, DATA_BYTES));
    return profile_check(query->profile, error) ? g_steal_pointer(&page) : NULL;
}

/* With no "<" in it, JSON can neither end its script element nor start a comment. */
static void append_as_script(GString *document, const char *json)
{
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        g_string_append_len(document, json, bracket - json);
        g_string_append(document, "\\u003c");
    }
    g_string_append(document, json);
}

static char *hash_of_script(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)viewer_script, -1);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

GString *viewer_document(struct query *query, GError **error)
{
    g_autoptr(json_object) page = encode_page(query, error);
    if (!page)
        return NULL;
    g_autofree char *hash = hash_of_script();
    GString *document = g_string_new(NULL);
    /* The policy lets the browser run our one script, and fetch nothing. */
    g_string_append_printf(
        document,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<meta name=\"generator\" content=\"Bandsaw " BANDSAW_VERSION "\">\n"
        "<title>Bandsaw</title>\n<style>%s</style>\n<body>\n"
        "<noscript>This page needs JavaScript.</noscript>\n"
        "<script id=\"data\" type=\"application/json\">",
        hash, viewer_style);
    append_as_script(document, json_object_to_json_string_ext(
                                   page, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
    g_string_append_printf(document, "</script>\n<script>%s</script>\n</html>\n", viewer_script);
    return document;
}
