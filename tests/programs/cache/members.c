/* Each element is two lines. The first member to be touched in a line takes its miss. */
struct particle {
    long position, velocity;
    char rest[48];
    long mass;
    char more[56];
};

__attribute__((aligned(64))) volatile struct particle particles[1000];

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        particles[i].position = i; /* @position */
        particles[i].velocity = i; /* @velocity */
        particles[i].mass = i;     /* @mass */
    }
    return 0;
}
