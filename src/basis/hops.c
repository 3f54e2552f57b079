#include "basis/hops.h"

enum {
    BAND = 256 /* targets, so that a kernel's results for them stay in cache */
};

/* Advances next[pair] for each hop that ends in the band and, unless `items` is NULL, writes it. */
static void list_band(const struct string_order *order, const struct pair_table *pairs,
                      int target_class, struct range band, int64_t *next, struct hop *items)
{
    for (int64_t row = band.first; row < band.first + band.count; row++) {
        const int32_t target = order->string_at[order->start[target_class] + row];
        int32_t source;
        FOR_CLIQUE_MATES (source, &order->set->singles, target) {
            const struct excitation move = string_excitation(order->set, target, source);
            const int32_t pair = pairs->start[target_class ^ order->class_of[source]] +
                                 pairs_slot(pairs, move.to[0], move.from[0]) / 2;
            if (items)
                items[next[pair]] =
                    (struct hop){move.sign, (int32_t)row, order_place_in_class(order, source)};
            next[pair]++;
        }
    }
}

selig_status hops_create(struct arena *arena, const struct runtime *runtime,
                         const struct string_order *order, const struct pair_table *pairs,
                         int target_class, struct hops *hops)
{
    const int64_t rows = order_size(order, target_class), pitch = pairs->start[order->classes];
    const int64_t bands = divide_up(rows, BAND), groups = bands * pitch;
    int64_t *start;
    struct hop *items;
    /* Counts go two places up, so that filling leaves each group's start in its own place. */
    ALLOCATE(arena, start, groups + 2);
#pragma omp parallel for schedule(dynamic) num_threads(runtime->threads) if (bands > 1)
    for (int64_t b = 0; b < bands; b++)
        list_band(order, pairs, target_class, range_part(rows, bands, b), start + 2 + b * pitch,
                  NULL);
    counts_to_offsets(start + 1, groups);
    ALLOCATE(arena, items, start[groups + 1]);
#pragma omp parallel for schedule(dynamic) num_threads(runtime->threads) if (bands > 1)
    for (int64_t b = 0; b < bands; b++)
        list_band(order, pairs, target_class, range_part(rows, bands, b), start + 1 + b * pitch,
                  items);

    hops->bands = (int32_t)bands;
    SHARE(arena, runtime, hops->start, start, groups + 1);
    SHARE(arena, runtime, hops->items, items, start[groups]);
    return SELIG_OK;
}
