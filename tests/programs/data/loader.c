/* Runs a library that is linked and one that is loaded, each in three threads. */
#include <dlfcn.h>
#include <pthread.h>

void *early(void *unused);

/* Using it here makes the linker copy it into the program. */
extern volatile struct couple {
    long first, second;
} early_shared;

static void in_three_threads(void *(*function)(void *))
{
    function(0);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, function, 0);
        pthread_join(thread, 0);
    }
}

int main(int count, char **arguments)
{
    in_three_threads(early);
    void *library = dlopen(arguments[1], RTLD_NOW);
    in_three_threads(dlsym(library, "late"));
    return dlclose(library) + early_shared.first;
}
