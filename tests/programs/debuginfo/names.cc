// Two instances of a template, a static function, a lambda and a method read the same array.
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace grid {

template <class Total> __attribute__((noinline)) Total sum(const volatile int *cells, int count)
{
    Total total = 0;
    for (int i = 0; i < count; i++)
        total += cells[i]; // @sum
    return total;
}

static __attribute__((noinline)) void fill(volatile int *cells, int count)
{
    for (int i = 0; i < count; i++)
        cells[i] = 1; // @fill
}

namespace {
struct view {
    const volatile int *cells;
    __attribute__((always_inline)) int first() const { return cells[0]; }
};
} // namespace

} // namespace grid

int main(int, char **argv)
{
    int count = std::atoi(argv[1]);
    std::vector<int> storage(count);
    volatile int *cells = storage.data();
    grid::fill(cells, count);
    auto last = [=]() __attribute__((always_inline)) { return cells[count - 1]; };
    long total = grid::sum<long>(cells, count) + grid::sum<unsigned>(cells, count / 2);
    std::printf("%ld\n", total + last() + grid::view{cells}.first());
}
