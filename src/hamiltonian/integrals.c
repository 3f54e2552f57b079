#include "hamiltonian/integrals.h"

#include <math.h>

#include "parallel/node_table.h"
#include "support/memory.h"
#include "support/numbers.h"

enum {
    PAGE_VALUES = 512
};

/* Far above the rounding of an integral transformation, far below any physical asymmetry. */
static const double SYMMETRY_TOLERANCE = 1e-8;

static void place_two_body(struct integrals *integrals, double *values)
{
    const int64_t packed = pair_count(pair_count(integrals->orbitals));
    integrals->same_spin[0] = values;
    integrals->same_spin[1] = integrals->unrestricted ? values + packed : values;
    integrals->mixed_spin = integrals->unrestricted ? values + 2 * packed : NULL;
}

selig_status integrals_allocate(struct arena *arena, int orbitals, bool unrestricted,
                                double memory_limit, struct integrals *integrals)
{
    *integrals = (struct integrals){.orbitals = orbitals, .unrestricted = unrestricted};
    const double bytes = sizeof(double) * (double)integrals_two_body_count(integrals);
    if (bytes > memory_limit)
        return FAIL(arena->report, SELIG_ERROR_TOO_LARGE,
                    "the integrals of %d orbitals need %s of memory on each rank, but only %s is "
                    "available",
                    orbitals, memory_describe(bytes).text, memory_describe(memory_limit).text);

    const int64_t square = (int64_t)orbitals * orbitals;
    ALLOCATE(arena, integrals->one_body[0], unrestricted ? 2 * square : square);
    integrals->one_body[1] = integrals->one_body[0] + (unrestricted ? square : 0);

    double *values;
    ALLOCATE(arena, integrals->two_body, 1);
    TRY(arena_nest(arena, integrals->two_body));
    ALLOCATE(integrals->two_body, values, integrals_two_body_count(integrals));
    place_two_body(integrals, values);
    return SELIG_OK;
}

/* A private page of zeros costs no memory, but a shared one does. */
static bool fills_most_pages(const double *values, int64_t count)
{
    int64_t filled = 0;
    for (int64_t first = 0; first < count; first += PAGE_VALUES) {
        const int64_t end = MIN(first + PAGE_VALUES, count);
        int64_t i = first;
        while (i < end && values[i] == 0)
            i++;
        filled += i < end;
    }
    return 2 * filled > divide_up(count, PAGE_VALUES);
}

selig_status integrals_share(struct arena *arena, struct team *team, struct integrals *integrals)
{
    const int64_t count = integrals_two_body_count(integrals);
    if (!node_would_share(team, sizeof(double) * (double)count))
        return SELIG_OK;
    bool dense = team->rank == 0 && fills_most_pages(integrals->same_spin[0], count);
    TRY(team_broadcast(team, &dense, sizeof dense));
    if (!dense)
        return SELIG_OK;

    if (team->rank != 0)
        arena_clear(integrals->two_body);
    struct node_table table;
    TRY(node_table_broadcast(arena, team, integrals->same_spin[0], count, sizeof(double), &table));
    arena_clear(integrals->two_body);
    place_two_body(integrals, table.data);
    integrals->two_body = NULL;
    integrals->shared = table.shared;
    return SELIG_OK;
}

/* Also false if either is not finite. */
static bool copies_agree(double a, double b)
{
    return isfinite(a) && fabs(a - b) <= SYMMETRY_TOLERANCE * fmax(1, fabs(a));
}

selig_status integrals_load_one_body(struct report *report, struct integrals *integrals, int spin,
                                     const char *name, const double *values)
{
    const int n = integrals->orbitals;
    for (int p = 0; p < n; p++)
        for (int q = 0; q <= p; q++) {
            const double value = values[p * n + q], mirror = values[q * n + p];
            if (!copies_agree(value, mirror))
                return FAIL(
                    report, SELIG_ERROR_ARGUMENT,
                    "%s must be finite and symmetric, but [%d][%d] is %g and [%d][%d] is %g", name,
                    p, q, value, q, p, mirror);
            integrals->one_body[spin][p * n + q] = integrals->one_body[spin][q * n + p] = value;
        }
    return SELIG_OK;
}

struct source {
    const double *values;
    selig_packing packing;
    int64_t orbitals;
};

static double source_element(const struct source *source, int p, int q, int r, int s)
{
    const int64_t n = source->orbitals;
    switch (source->packing) {
    case SELIG_PACKING_NONE:
        return source->values[((p * n + q) * n + r) * n + s];
    case SELIG_PACKING_FOURFOLD:
        return source->values[pair_index(p, q) * pair_count(n) + pair_index(r, s)];
    default:
        return source->values[pair_index(pair_index(p, q), pair_index(r, s))];
    }
}

/* Whether (pq|rs) equals `value` under every swap within its two pairs. */
static bool swaps_agree(const struct source *source, double value, int p, int q, int r, int s)
{
    return copies_agree(value, source_element(source, p, q, r, s)) &&
           (source->packing != SELIG_PACKING_NONE ||
            (copies_agree(value, source_element(source, q, p, r, s)) &&
             copies_agree(value, source_element(source, p, q, s, r)) &&
             copies_agree(value, source_element(source, q, p, s, r))));
}

/* Writes in packed order: all of [pq][rs], or its lower triangle if the pairs may be exchanged. */
static selig_status load_two_body(struct report *report, const struct source *source,
                                  const char *name, bool exchangeable, double *packed)
{
    const int n = (int)source->orbitals;
    for (int p = 0; p < n; p++)
        for (int q = 0; q <= p; q++)
            for (int r = 0; r < (exchangeable ? p + 1 : n); r++)
                for (int s = 0; s <= (exchangeable && r == p ? q : r); s++, packed++) {
                    const double value = source_element(source, p, q, r, s);
                    if (!swaps_agree(source, value, p, q, r, s) ||
                        (exchangeable && !swaps_agree(source, value, r, s, p, q)))
                        return FAIL(report, SELIG_ERROR_ARGUMENT,
                                    "%s must be finite and in chemists' order, but (%d %d|%d %d) = "
                                    "%g or one of its permutations breaks that",
                                    name, p, q, r, s, value);
                    if (value != 0) /* pages of zeros stay untouched, and cost no memory */
                        *packed = value;
                }
    return SELIG_OK;
}

selig_status integrals_load_same_spin(struct report *report, struct integrals *integrals, int spin,
                                      const char *name, const double *values, selig_packing packing)
{
    const struct source source = {values, packing, integrals->orbitals};
    return load_two_body(report, &source, name, true, integrals->same_spin[spin]);
}

selig_status integrals_load_mixed_spin(struct report *report, struct integrals *integrals,
                                       const char *name, const double *values,
                                       selig_packing packing)
{
    if (packing == SELIG_PACKING_EIGHTFOLD)
        packing = SELIG_PACKING_FOURFOLD;
    const struct source source = {values, packing, integrals->orbitals};
    return load_two_body(report, &source, name, false, integrals->mixed_spin);
}
