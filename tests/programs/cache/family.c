/* Marks lines in the manner that the argument names: from threads, from a child, or around an exec. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((aligned(64))) volatile char lines[300][64];

__attribute__((noipa)) void *mark(void *count)
{
    for (long i = 0; i < (long)count; i++)
        lines[i][0] = 1; /* @mark */
    return NULL;
}

int main(int argc, char **argv)
{
    mark((void *)100);
    if (strcmp(argv[1], "threads") == 0) {
        for (long count = 200; count <= 300; count += 100) {
            pthread_t thread;
            pthread_create(&thread, NULL, mark, (void *)count);
            pthread_join(thread, NULL);
        }
    } else if (strcmp(argv[1], "fork") == 0) {
        pid_t child = fork();
        if (!child) {
            mark((void *)200);
            _exit(0);
        }
        waitpid(child, NULL, 0);
        printf("%d\n", child);
    } else if (strcmp(argv[1], "exec") == 0) {
        execl(argv[0], argv[0], "stop", NULL);
    }
    return 7;
}
