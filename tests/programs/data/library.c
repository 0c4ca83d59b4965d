/* Built twice, with different values of NAME. */
#define JOIN(a, b) a##b
#define NAMED(name, ending) JOIN(name, ending)

struct couple {
    long first, second;
};

volatile struct couple NAMED(NAME, _shared);
static __thread volatile struct couple NAMED(NAME, _own);

void *NAME(void *unused)
{
    NAMED(NAME, _shared).second = 1;
    NAMED(NAME, _own).first = 1;
    return unused;
}
