/* A child inherits its parent's writers, and from then on neither sees the other's writes. */
#include "probe.h"

#include <sys/wait.h>

#define MEGABYTE (1 << 20)

static void finish(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    char *p = fresh(MEGABYTE), token = 0;
    int go[2];
    CHECK(pipe(go) == 0);
    FILL(p, MEGABYTE); /* @inheritance */
    LOAD(64, p);       /* @before-fork */
    char *secret = fresh(3 * PAGE);
    FILL(secret, 3 * PAGE); /* @secret */
    CHECK(madvise(secret, 2 * PAGE, MADV_WIPEONFORK) == 0);
    CHECK(madvise(secret, PAGE, MADV_KEEPONFORK) == 0);

    pid_t child = fork();
    if (child == 0) {
        CHECK(read(go[0], &token, 1) == 1);
        SCAN(p, MEGABYTE); /* @in-child */
        FILL(p, 1000);     /* @by-child */
        SCAN(secret, 3 * PAGE); /* @wiped */
        pid_t grandchild = fork();
        if (grandchild == 0)
            SCAN(p, 3000); /* @in-grandchild */
        else
            finish(grandchild);
        _exit(0);
    }
    FILL(p + 500, 100); /* @by-parent */
    CHECK(write(go[1], &token, 1) == 1);
    finish(child);
    SCAN(p, 3000); /* @in-parent */
    SCAN(secret, 3 * PAGE); /* @not-wiped */
    return 0;
}
