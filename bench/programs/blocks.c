/* Usage: blocks TOTAL LIVE. Allocates TOTAL small blocks, LIVE at a time, and reads each ten times.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *next;
    long key;
};

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    long total = strtol(arguments[1], NULL, 10), live = strtol(arguments[2], NULL, 10), sum = 0;
    for (long made = 0; made < total; made += live) {
        struct node *head = NULL;
        for (long i = 0; i < live; i++) {
            struct node *node = malloc(sizeof *node);
            *node = (struct node){head, i};
            head = node;
        }
        for (int pass = 0; pass < 10; pass++)
            for (const volatile struct node *node = head; node; node = node->next)
                sum += node->key;
        for (struct node *next; head; head = next) {
            next = head->next;
            free(head);
        }
        /* Reusing freed blocks would take malloc fewer accesses than making new ones. */
        malloc_trim(1 << 30);
    }
    printf("%ld\n", sum);
}
