/* A spin's single excitations, sorted by their orbital pair. */
#ifndef SELIG_BASIS_HOPS_H
#define SELIG_BASIS_HOPS_H

#include "backends/clique_tables.h"
#include "basis/connections.h"

/* Those that end in one class, in backend memory. */
struct hops {
    int32_t bands;
    const int64_t *start; /* by band and pair, with the pairs numbered through all classes */
    const struct hop *items;
};

/* Of all classes together. */
int64_t hops_band_count(const struct string_order *order);

/* Whether so many hops, among so many orbital pairs, go faster on whole cliques than in bundles. */
bool hops_repay_cliques(const struct backend *backend, const struct string_order *order,
                        double hops, double pairs);

/* Collective. By the class of their targets. */
selig_status hops_create(struct arena *arena, const struct runtime *runtime,
                         const struct string_order *order, const struct pair_table *pairs,
                         struct hops hops[MAX_CLASSES]);

#endif
