void fill(int *values, int count);
long sum(const int *values, int count);
