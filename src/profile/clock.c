#include "profile/clock.h"

#define MAX_WEIGHT 100000

const struct weight_name weight_names[WEIGHT_COUNT] = {
    [WEIGHT_INSTRUCTION] = {"instruction-cycles", "instruction_cycles", "1"},
    [WEIGHT_L1_MISS] = {"l1-miss-cycles", "l1_miss_cycles", "10"},
    [WEIGHT_L2_MISS] = {"l2-miss-cycles", "l2_miss_cycles", "30"},
    [WEIGHT_LL_MISS] = {"ll-miss-cycles", "ll_miss_cycles", "200"},
};

bool clock_weights_set(struct clock_weights *weights, enum weight weight, const char *text,
                       GError **error)
{
    const struct weight_name *name = &weight_names[weight];
    if (!g_ascii_string_to_unsigned(text ? text : name->fallback, 10, 0, MAX_WEIGHT,
                                    &weights->cycles[weight], NULL))
        return fail_usage(error, "--%s takes a whole number from 0 to %d, not '%s'", name->option,
                          MAX_WEIGHT, text);
    return true;
}
