/* Starts children in each way that a program can: children HOW [PROGRAM [ARGS...]]. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIZE 1000000

static volatile char shared[SIZE];

static void fill(void)
{
    for (int i = 0; i < SIZE; i++)
        shared[i] = 1; // @fill
}

static int sum(void)
{
    int total = 0;
    for (int i = 0; i < SIZE; i++)
        total += shared[i]; // @sum
    return total;
}

/* Outlives its parent until its standard input ends, and then says so. */
static void linger(void)
{
    setsid();
    printf("%d %d\n", getpid(), sum());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    printf("%d\n", sum());
    exit(0);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    char **command = argv + 2;
    pid_t child;
    fill();
    if (!strcmp(how, "fork")) {
        if (fork() == 0)
            _exit(sum() != SIZE);
    } else if (!strcmp(how, "many")) {
        for (int i = 0; i < 20; i++)
            if (fork() == 0)
                _exit(shared[i] != 1); // @glance
    } else if (!strcmp(how, "daemon")) {
        if (fork() == 0)
            linger();
        return 7;
    } else if (!strcmp(how, "exec")) {
        execv(command[0], command);
        perror("exec");
        return sum() != SIZE;
    } else if (!strcmp(how, "pending")) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, SIGUSR1);
        sigprocmask(SIG_BLOCK, &set, NULL);
        kill(getpid(), SIGUSR1);
        execl(argv[0], argv[0], "unblock", NULL);
    } else if (!strcmp(how, "unblock")) {
        sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
        return 0;
    } else if (!strcmp(how, "fexecve")) {
        fexecve(open(command[0], O_RDONLY | O_CLOEXEC), command, environ);
    } else if (!strcmp(how, "vfork")) {
        if (vfork() == 0)
            _exit(execv(command[0], command));
    } else if (!strcmp(how, "spawn")) {
        int error = posix_spawn(&child, command[0], NULL, NULL, command, environ);
        if (error)
            return error;
    } else if (!strcmp(how, "system")) {
        return WEXITSTATUS(system(command[0]));
    }
    int status = 0, worst = 0;
    while (wait(&status) > 0)
        worst |= status;
    return WEXITSTATUS(worst);
}
