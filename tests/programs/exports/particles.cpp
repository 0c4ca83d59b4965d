// A template with a comma in its name, a struct, and a static function that other.cpp also has.
struct particle {
    double mass;
    struct {
        float x, y;
    } position;
};

particle particles[1000];
volatile double sink;

void run_other();

static void helper()
{
    sink = 1; // @helper
}

template <typename Value, int Factor> Value scaled(const Value &value)
{
    return value * Factor;
}

void never_called()
{
    sink = 2; // @never
}

void place()
{
    for (int i = 0; i < 1000; i++)
        particles[i].position.y = i; // @place
}

void measure()
{
    for (int i = 0; i < 1000; i++)
        sink = scaled<float, 3>(particles[i].position.y); // @measure
}

int main()
{
    place();
    measure();
    for (int i = 0; i < 3; i++)
        helper();
    run_other();
}
