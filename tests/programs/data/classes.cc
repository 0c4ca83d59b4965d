// Classes, bases, operator new and the standard containers.
#include <list>
#include <memory>
#include <vector>

#define APART __attribute__((noinline))

namespace shapes {
struct Named {
    volatile long name;
};

class Shape {
public:
    virtual ~Shape() = default;
    volatile int colour;
};

class Circle : public Shape, public Named {
public:
    volatile double radius;
    static volatile int made;
};

volatile int Circle::made;

struct Sample {
    volatile float weight, height, age;
    APART ~Sample() { __asm__ volatile(""); }
};
} // namespace shapes

using namespace shapes;

APART static void label(Named &named)
{
    named.name = 1;
}

APART static void weigh(Sample *samples, int count)
{
    for (int i = 0; i < count; i++)
        samples[i].weight = 1;
}

APART static void circles()
{
    for (int i = 0; i < 100; i++) {
        Circle *circle = new Circle; // @circle
        circle->colour = 1;
        circle->radius = 2;
        label(*circle);
        Circle::made = i;
        delete circle;
    }
}

APART static void containers()
{
    Sample *array = new Sample[500]; // @array
    weigh(array, 500);
    delete[] array;

    std::vector<Named> names(1000); // @vector
    for (Named &named : names)
        label(named);

    std::list<double> reals;
    for (int i = 0; i < 10; i++)
        reals.push_back(i); // @list
}

int main()
{
    circles();
    containers();
}
