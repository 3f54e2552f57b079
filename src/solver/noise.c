#include "solver/noise.h"

#include <math.h>

#include "solver/scan.h"

/* A float's exponent and the first two bits of its fraction. */
enum {
    BIN_SHIFT = 21,
    BINS = 1 << (31 - BIN_SHIFT)
};

static int bin_of(const struct noise *noise, const struct scan *scan, int64_t element)
{
    const float height = scan->diagonal ? (float)(scan->diagonal[element] - noise->lowest) : 0;
    uint32_t bits;
    memcpy(&bits, &height, sizeof bits);
    return (int)(bits >> BIN_SHIFT) % BINS;
}

selig_status noise_create(struct arena *arena, const struct problem *problem, double lowest,
                          struct noise *noise)
{
    SCOPED_ARENA(scratch, arena->report);
    struct scan scan;
    double *counts;
    ALLOCATE(arena, counts, BINS);
    *noise = (struct noise){lowest, counts};
    TRY(scan_create(&scratch, problem, SCAN_DIAGONAL, &scan));
    while (scan_next(problem, &scan)) {
#pragma omp parallel for reduction(+ : counts[:BINS]) num_threads(problem->runtime->threads)
        for (int64_t i = 0; i < scan.elements.count; i++)
            counts[bin_of(noise, &scan, i)]++;
    }
    TRY(team_reduce(problem->runtime->team, REDUCE_SUM, counts, BINS));
    double rank = 0;
    for (int bin = 0; bin < BINS; bin++) {
        rank += counts[bin];
        noise->amplitudes[bin] = 1 / sqrt(fmax(rank, 1));
    }
    return SELIG_OK;
}

selig_status noise_fill(const struct noise *noise, const struct problem *problem, uint64_t seed,
                        double norm, struct span x)
{
    const struct runtime *runtime = problem->runtime;
    SCOPED_ARENA(scratch, runtime->report);
    struct scan scan;
    TRY(scan_create(&scratch, problem, SCAN_KEYS | SCAN_DIAGONAL, &scan));
    while (scan_next(problem, &scan)) {
#pragma omp parallel for num_threads(runtime->threads)
        for (int64_t i = 0; i < scan.elements.count; i++)
            for (int part = 0; part < scan.width; part++)
                scan.values[i * scan.width + part] =
                    hash_nonzero(seed_of_part(seed, part), scan.keys[i]) *
                    noise->amplitudes[bin_of(noise, &scan, i)];
        scan_upload(problem, &scan, span_at(x, 0));
    }
    double square;
    TRY(space_dot(x, x, &square));
    space_add(x, 0, x, norm / sqrt(square));
    return SELIG_OK;
}
