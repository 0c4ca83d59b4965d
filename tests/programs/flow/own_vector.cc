// Work that the standard library's templates do on behalf of own lines.
#include <vector>

namespace shop {
volatile int sink;

__attribute__((noinline)) void drain(const int *values, long count)
{
    for (long i = 0; i < count; i++)
        sink = values[i]; // @drain
}
}

int main()
{
    std::vector<int> values;
    for (int i = 0; i < 1000; i++)
        values.push_back(i); // @push
    shop::drain(values.data(), 1000);
}
