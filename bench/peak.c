/* Prints the most multiply-adds a second that the threads do together, on registers alone. */
#include <omp.h>
#include <stdio.h>

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX__)
#define LANES 4
#else
#define LANES 2
#endif

enum {
    CHAINS = 12, /* enough to hide the latency, and few enough for 16 registers */
    STEPS = 10000000,
    TRIES = 9
};

typedef double vec __attribute__((vector_size(8 * LANES)));

static double run_chains(double seed)
{
    const vec factor = (vec){0} + 1 / (2 + seed), term = (vec){0} + seed;
    vec chains[CHAINS], total = {0};
    for (int c = 0; c < CHAINS; c++)
        chains[c] = term + (double)c;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 16
        for (int c = 0; c < CHAINS; c++)
            chains[c] = chains[c] * factor + term;
    }
    double sum = 0;
    for (int c = 0; c < CHAINS; c++)
        total += chains[c];
    for (int lane = 0; lane < LANES; lane++)
        sum += total[lane];
    return sum;
}

int main(void)
{
    double best = 0, sum = 0;
    for (int try = 0; try < TRIES; try++) {
        const double start = omp_get_wtime();
#pragma omp parallel reduction(+ : sum)
        sum += run_chains(1 + start);
        const double rate =
            (double)omp_get_max_threads() * STEPS * CHAINS * LANES / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%g\n", best);
    return sum > 0 ? 0 : 1; /* which keeps the chains from being optimised away */
}
