extern volatile double sink;

static void helper()
{
    sink = 3;
}

void run_other()
{
    for (int i = 0; i < 5; i++)
        helper();
}
