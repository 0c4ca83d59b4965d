#include "compare/line_map.h"

#include <stdbool.h>
#include <string.h>

/* Each line of a stretch is compared with every other, so longer ones count as rewritten. */
#define STRETCH_LIMIT 200
#define SAME_LIKENESS 100
#define LEAST_LIKENESS 50

enum {
    BEFORE,
    AFTER,
    VERSIONS
};

/* The arrays have an entry 0 for the start of the file, and one past the last line for its end. */
struct version {
    unsigned count;
    char **texts;
    unsigned *partners; /* 0 if there is none yet */
};

static struct version version_make(const GPtrArray *lines)
{
    struct version version = {lines->len, g_new0(char *, lines->len + 2),
                              g_new0(unsigned, lines->len + 2)};
    version.texts[0] = g_strdup("");
    for (unsigned i = 0; i < lines->len; i++)
        version.texts[i + 1] = g_strstrip(g_strdup(lines->pdata[i]));
    return version;
}

static void pair(struct version *versions, unsigned before, unsigned after)
{
    versions[BEFORE].partners[before] = after;
    versions[AFTER].partners[after] = before;
}

static bool is_free(const struct version *version, unsigned line)
{
    return line >= 1 && line <= version->count && !version->partners[line];
}

static void pair_unique_lines(struct version *versions)
{
    /* From each text to its line, or to 0 if it has several. */
    GHashTable *lines[VERSIONS];
    for (int v = 0; v < VERSIONS; v++) {
        lines[v] = g_hash_table_new(g_str_hash, g_str_equal);
        for (unsigned line = 1; line <= versions[v].count; line++) {
            char *text = versions[v].texts[line];
            bool repeated = !*text || g_hash_table_contains(lines[v], text);
            g_hash_table_insert(lines[v], text, GUINT_TO_POINTER(repeated ? 0 : line));
        }
    }
    for (unsigned line = 1; line <= versions[BEFORE].count; line++) {
        const char *text = versions[BEFORE].texts[line];
        unsigned after = GPOINTER_TO_UINT(g_hash_table_lookup(lines[AFTER], text));
        if (after && g_hash_table_lookup(lines[BEFORE], text))
            pair(versions, line, after);
    }
    for (int v = 0; v < VERSIONS; v++)
        g_hash_table_unref(lines[v]);
}

static bool is_anchor(const struct version *before, unsigned line)
{
    return line == 0 || before->partners[line];
}

static void spread_pairs(struct version *versions, int step)
{
    const struct version *before = &versions[BEFORE], *after = &versions[AFTER];
    for (unsigned line = step > 0 ? 0 : before->count + 1; line <= before->count + 1;
         line += step) {
        unsigned next = line + step, partner = before->partners[line] + step;
        if (is_anchor(before, line) && is_free(before, next) && is_free(after, partner) &&
            g_str_equal(before->texts[next], after->texts[partner]))
            pair(versions, next, partner);
    }
}

/* The percentage of both texts that is their common start and end. */
static int likeness(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), shorter = MIN(a_length, b_length);
    size_t start = 0, end = 0;
    while (start < shorter && a[start] == b[start])
        start++;
    while (start + end < shorter && a[a_length - 1 - end] == b[b_length - 1 - end])
        end++;
    return shorter ? SAME_LIKENESS * 2 * (start + end) / (a_length + b_length) : 0;
}

/* Pairs `rows` lines from `before` on with `columns` lines from `after` on, keeping their order and
 * making the sum of the likenesses greatest. */
static void pair_alike(struct version *versions, unsigned before, unsigned rows, unsigned after,
                       unsigned columns)
{
    g_autofree int *cells = g_new0(int, (rows + 1) * (columns + 1));
    int(*best)[columns + 1] = (void *)cells; /* for the lines from each row and column on */
    for (unsigned row = rows; row-- > 0;)
        for (unsigned column = columns; column-- > 0;) {
            int score = likeness(versions[BEFORE].texts[before + row],
                                 versions[AFTER].texts[after + column]);
            int paired = score >= LEAST_LIKENESS ? score + best[row + 1][column + 1] : 0;
            int skipped = MAX(best[row + 1][column], best[row][column + 1]);
            best[row][column] = MAX(paired, skipped);
        }
    for (unsigned row = 0, column = 0; best[row][column] > 0;) {
        if (best[row][column] == best[row][column + 1])
            column++;
        else if (best[row][column] == best[row + 1][column])
            row++;
        else
            pair(versions, before + row++, after + column++);
    }
}

static unsigned free_lines_from(const struct version *version, unsigned line)
{
    unsigned count = 0;
    while (is_free(version, line + count))
        count++;
    return count;
}

/* Works on the unpaired lines that follow each pair. Without `by_likeness`, lines that were
 * replaced one for one are paired whatever they say. */
static void pair_stretches(struct version *versions, bool by_likeness)
{
    for (unsigned line = 0; line < versions[BEFORE].count; line++) {
        if (!is_anchor(&versions[BEFORE], line))
            continue;
        unsigned before = line + 1, after = versions[BEFORE].partners[line] + 1;
        unsigned rows = free_lines_from(&versions[BEFORE], before);
        unsigned columns = free_lines_from(&versions[AFTER], after);
        if (by_likeness && rows <= STRETCH_LIMIT && columns <= STRETCH_LIMIT)
            pair_alike(versions, before, rows, after, columns);
        for (unsigned i = 0; !by_likeness && rows == columns && i < rows; i++)
            pair(versions, before + i, after + i);
        line += rows;
    }
}

unsigned *line_map_create(const GPtrArray *before, const GPtrArray *after)
{
    struct version versions[VERSIONS] = {version_make(before), version_make(after)};
    pair(versions, before->len + 1, after->len + 1);
    pair_unique_lines(versions);
    spread_pairs(versions, 1);
    spread_pairs(versions, -1);
    pair_stretches(versions, true);
    pair_stretches(versions, false);
    for (int v = 0; v < VERSIONS; v++)
        g_strfreev(versions[v].texts);
    g_free(versions[AFTER].partners);
    return versions[BEFORE].partners;
}
