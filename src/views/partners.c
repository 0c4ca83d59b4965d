#include "views/partners.h"

#include "base/text.h"
#include "views/listing.h"

#define PARTNERS_NAMED 3
#define SHARE_WIDTH 8

enum {
    PLACE,
    PARTNER,
    RELATION,
    BYTES,
    COLUMN_TOTAL
};

static const struct column columns[] = {
    [PLACE] = {"", NULL, COLUMN_PLACE, .role = ROLE_KEY},
    [PARTNER] = {"partner_", NULL, COLUMN_PLACE, .role = ROLE_KEY},
    [RELATION] = {"relation", NULL, COLUMN_TEXT, .role = ROLE_KEY},
    [BYTES] = {"bytes", NULL, COLUMN_BYTES, .role = ROLE_MEASURE},
};

struct leaders {
    struct partner largest[PARTNERS_NAMED];
    size_t count;
    int64_t bytes; /* of all the place's partners */
};

struct partners {
    struct table *table;
    GHashTable *leaders; /* by the place's identity; null while adding */
};

struct partners *partners_create(void)
{
    struct partners *partners = g_new0(struct partners, 1);
    partners->table = table_create(columns, COLUMN_TOTAL);
    partners->table->rank = BYTES;
    return partners;
}

void partners_destroy(struct partners *partners)
{
    table_destroy(partners->table);
    g_clear_pointer(&partners->leaders, g_hash_table_unref);
    g_free(partners);
}

void partners_add(struct partners *partners, const struct location *place, struct partner partner)
{
    table_add(partners->table, (union cell[]){[PLACE].location = place,
                                              [PARTNER].location = partner.location,
                                              [RELATION].text = partner.relation,
                                              [BYTES].number = partner.bytes});
}

static void find_leaders(struct partners *partners)
{
    partners->leaders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    table_sort(partners->table, NULL, NULL);
    for (size_t i = 0; i < partners->table->row_count; i++) {
        const union cell *row = table_row(partners->table, i);
        void *key = GSIZE_TO_POINTER(row[PLACE].location->identity);
        struct leaders *leaders = g_hash_table_lookup(partners->leaders, key);
        if (!leaders) {
            leaders = g_new0(struct leaders, 1);
            g_hash_table_insert(partners->leaders, key, leaders);
        }
        leaders->bytes = add_counts(leaders->bytes, row[BYTES].number);
        if (leaders->count < PARTNERS_NAMED)
            leaders->largest[leaders->count++] =
                (struct partner){row[PARTNER].location, row[RELATION].text, row[BYTES].number};
    }
}

static const struct leaders *leaders_of(struct partners *partners, const struct location *place)
{
    static const struct leaders none;
    if (!partners->leaders)
        find_leaders(partners);
    return g_hash_table_lookup(partners->leaders, GSIZE_TO_POINTER(place->identity)) ?: &none;
}

struct partner partners_main(struct partners *partners, const struct location *place)
{
    return leaders_of(partners, place)->largest[0];
}

void partners_print(struct partners *partners, const struct location *place, int label_width,
                    struct page *page)
{
    const struct leaders *leaders = leaders_of(partners, place);
    for (size_t i = 0; i < leaders->count; i++) {
        const struct partner *partner = &leaders->largest[i];
        if (i > 0 && partner->bytes < leaders->bytes / 10)
            break;
        listing_label(page, partner->relation, label_width);
        if (partner->location)
            page_place(page, partner->location, page_room(page) - SHARE_WIDTH);
        if (partner->bytes < leaders->bytes - leaders->bytes / 100)
            page_add(page, STYLE_FAINT, " (%s)", format_share(partner->bytes, leaders->bytes).text);
        page_newline(page);
    }
}

const struct location *partner_location(const struct report *report, struct scan *scan, int column)
{
    if (scan_number(scan, column) == NO_NUMBER)
        return NULL;
    return query_locate(report->query, query_place(report->query, scan, column), report->grain);
}

const struct location *next_selected_place(const struct report *report, struct scan *scan)
{
    const struct profile_place *place = query_next_place(report->query, scan);
    return place ? query_locate(report->query, place, report->grain) : NULL;
}
