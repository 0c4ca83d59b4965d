// Exceptions thrown from depth 3, through frames with something to clean up.
volatile int sink;

__attribute__((noinline)) void clean_up()
{
    sink = 1;
}

struct guard {
    ~guard()
    {
        clean_up();
    }
};

__attribute__((noinline)) void dive(int depth)
{
    guard scope;
    if (depth == 1)
        throw depth;
    if (depth > 1)
        dive(depth - 1);
}

__attribute__((noinline)) void recover()
{
    sink = 2;
}

int main(int argc, char **)
{
    for (int i = 0; i < 1000; i++) {
        try {
            dive(2 + argc);
            sink = 3; // @not-reached
        } catch (int) {
            recover(); // @caught
        }
    }
}
