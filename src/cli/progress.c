#include "cli/progress.h"

#include "base/text.h"
#include "base/units.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define DELAY_SECONDS 2
#define MIN_ROWS 4

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MAKE_ROOM "\033D\033M" /* down, scrolling if need be, and up again */
#define SCROLL_ROWS "\033[1;%dr"
#define SCROLL_ALL "\033[r"
#define CLEAR_ROW "\033[%d;1H\033[2K"

static int reserved_row;

static bool terminal_is_free(struct winsize *size)
{
    struct termios modes;
    return tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) &&
           tcgetpgrp(STDERR_FILENO) == getpgrp() && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 && size->ws_row >= MIN_ROWS;
}

static char *describe(const struct record_progress *progress)
{
    int seconds = (int)progress->seconds;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "bandsaw: %s, %d:%02d, %s instructions",
                    progress->processes ? "recording" : "saving", seconds / 60, seconds % 60,
                    format_brief_count((int64_t)progress->instructions).text);
    if (progress->processes > 1)
        g_string_append_printf(text, ", %u processes", progress->processes);
    return g_string_free(text, false);
}

void progress_show(const struct record_progress *progress)
{
    struct winsize size;
    bool is_wanted = progress && progress->seconds >= DELAY_SECONDS && terminal_is_free(&size);
    int row = is_wanted ? size.ws_row : 0;
    g_autoptr(GString) codes = g_string_new(NULL);
    if (reserved_row && reserved_row != row)
        g_string_append_printf(codes, SAVE_CURSOR SCROLL_ALL CLEAR_ROW RESTORE_CURSOR,
                               reserved_row);
    if (row && reserved_row != row)
        g_string_append_printf(codes, MAKE_ROOM SAVE_CURSOR SCROLL_ROWS RESTORE_CURSOR, row - 1);
    reserved_row = row;
    if (is_wanted) {
        g_autofree char *whole = describe(progress);
        g_autofree char *text = text_cut_end(whole, MAX(size.ws_col - 1, 1));
        g_string_append_printf(codes, SAVE_CURSOR CLEAR_ROW "%s" RESTORE_CURSOR, row, text);
    }
    fputs(codes->str, stderr);
}
