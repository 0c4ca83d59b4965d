/* Turns tables into the page's JSON, which viewer/src/data.ts decodes.
 *
 * Rows name places, objects and text by index into dictionaries that all tables share. An entry is
 * added when a row first uses it, so the page holds nothing that it cannot show, and entries are
 * roughly in order of weight. The encoder keeps an upper estimate of the size of all it has made,
 * which is what the page's cap is enforced on. It borrows the query. */
#pragma once

#include "views/view.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

struct dictionary {
    GPtrArray *keys; /* what each entry was made from */
    GHashTable *indices;
    json_object *entries;
};

enum dictionary_kind {
    DICTIONARY_STRINGS,
    DICTIONARY_FILES,
    DICTIONARY_PLACES,
    DICTIONARY_MEMBERS,
    DICTIONARY_TYPES,
    DICTIONARY_OBJECTS,
    DICTIONARY_COUNT,
};

typedef struct encoder {
    struct query *query;
    size_t size; /* in bytes of the page */
    struct dictionary dictionaries[DICTIONARY_COUNT];
    GHashTable *representatives;           /* by object or member, and by interned description */
    GPtrArray **members_of_types;          /* by position in profile->types; an entry may be null */
    const struct profile_function **hosts; /* likewise, for functions that exist only inlined */
} Encoder;

/* The dictionaries become members of `page`, which owns them. */
struct encoder *encoder_create(struct query *query, json_object *page);
void encoder_destroy(struct encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_destroy)

/* The most bytes that the text can take in the page. */
size_t encoded_size(const char *text);

/* A JSON string, cut if it is longer than anyone would read. Null stays null. */
json_object *encode_text(struct encoder *encoder, const char *text);
json_object *encode_sentences(struct encoder *encoder, const GPtrArray *sentences);

/* The table's first rows, for as long as the encoder's size is below `limit`, with the count and
 * the sums of all its rows. It takes the columns with the given keys, in which a place is its
 * prefix and "place", and the rank as "weight". `held` may be null. */
json_object *encode_table(struct encoder *encoder, const struct table *table,
                          const char *const *keys, size_t limit, size_t *held);
