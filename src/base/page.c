#include "base/page.h"

#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define NARROWEST 40
#define WIDEST 1000
#define PIPE_WIDTH 200
#define PARAGRAPH_WIDTH 100

static const char *const style_codes[] = {
    [STYLE_STRONG] = "1", [STYLE_FAINT] = "2", [STYLE_PLACE] = "36",
    [STYLE_NAME] = "32",  [STYLE_DATA] = "35", [STYLE_WARNING] = "33",
};

struct page *page_create(int width, bool colour)
{
    struct page *page = g_new0(struct page, 1);
    page->text = g_string_new(NULL);
    page->width = CLAMP(width, NARROWEST, WIDEST);
    page->colour = colour;
    page->wraps = true;
    return page;
}

struct page *page_create_for(FILE *stream)
{
    struct winsize window = {0};
    bool terminal = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0;
    gint64 width = window.ws_col;
    if (width == 0 && g_getenv("COLUMNS"))
        g_ascii_string_to_signed(g_getenv("COLUMNS"), 10, 1, G_MAXINT, &width, NULL);
    if (width == 0 && terminal)
        width = 80;

    const char *no_colour = g_getenv("NO_COLOR");
    bool colour =
        terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    struct page *page = page_create(width ? (int)width : PIPE_WIDTH, colour);
    page->wraps = width != 0;
    return page;
}

void page_destroy(struct page *page)
{
    if (!page)
        return;
    g_string_free(page->text, TRUE);
    g_free(page);
}

static void put(struct page *page, enum style style, const char *printable)
{
    if (page->colour && style != STYLE_PLAIN && *printable)
        g_string_append_printf(page->text, "\033[%sm%s\033[m", style_codes[style], printable);
    else
        g_string_append(page->text, printable);
    page->column += text_width(printable);
}

void page_add(struct page *page, enum style style, const char *format, ...)
{
    g_autofree char *text = PRINTABLE_ARGUMENTS(format);
    put(page, style, text);
}

void page_pad(struct page *page, int spaces)
{
    for (; spaces > 0; spaces--, page->column++)
        g_string_append_c(page->text, ' ');
}

void page_line(struct page *page, enum style style, const char *format, ...)
{
    g_autofree char *text = PRINTABLE_ARGUMENTS(format);
    g_autofree char *cut = text_cut_end(text, page_room(page));
    put(page, style, cut);
    page_newline(page);
}

void page_paragraph(struct page *page, enum style style, const char *format, ...)
{
    g_autofree char *text = PRINTABLE_ARGUMENTS(format);
    int width = page->wraps ? MIN(page->width, PARAGRAPH_WIDTH) : G_MAXINT;
    g_autoptr(GString) line = g_string_new(NULL);
    int used = page->column;
    for (char *rest = text, *word; (word = strsep(&rest, " "));) {
        if (line->len > 0 && used + text_width(word) > width) {
            put(page, style, g_strchomp(line->str));
            page_newline(page);
            g_string_truncate(line, 0);
            used = 0;
        }
        g_string_append_printf(line, "%s ", word);
        used += text_width(word) + 1;
    }
    put(page, style, g_strchomp(line->str));
    page_newline(page);
}

void page_newline(struct page *page)
{
    size_t length = page->text->len;
    while (length > 0 && page->text->str[length - 1] == ' ')
        length--;
    g_string_append_c(g_string_truncate(page->text, length), '\n');
    page->column = 0;
}

void page_gap(struct page *page)
{
    const GString *text = page->text;
    if (text->len > 1 && strcmp(text->str + text->len - 2, "\n\n") != 0)
        page_newline(page);
}

int page_room(const struct page *page)
{
    return MAX(page->width - page->column, 0);
}
