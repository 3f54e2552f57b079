/* Copies of other ranks' rows of a partitioned matrix: fetched to read, or sent home to be added.
 */
#ifndef SELIG_PARALLEL_GHOSTS_H
#define SELIG_PARALLEL_GHOSTS_H

#include "parallel/exchange.h"
#include "parallel/partition.h"

struct ghosts {
    struct patches lent; /* this rank's rows that others want, in waves that hold no row twice */
    int64_t *wave_start;
    int64_t waves;
    struct exchange exchange;
    int64_t lent_length, ghost_length; /* of the buffers that it needs */
};

/*
 * Collective. `wanted` has a flag for every row of the partition, and `offset` gets the place of
 * each wanted one, for rows_at().
 */
selig_status ghosts_create(struct arena *arena, const struct runtime *runtime,
                           const struct partition *partition, const bool *wanted, int64_t *offset,
                           struct ghosts *ghosts);

/* Starts filling `rows.ghost`, which is ready after exchange_finish(). */
selig_status ghosts_start_fetch(const struct runtime *runtime, struct ghosts *ghosts,
                                struct rows rows, double *lent);

/* Starts sending `ghost` home. */
selig_status ghosts_start_return(const struct runtime *runtime, struct ghosts *ghosts,
                                 const double *ghost, double *lent);

/* Adds what came home to this rank's rows, in rank order. */
selig_status ghosts_finish_return(const struct runtime *runtime, struct ghosts *ghosts,
                                  const double *lent, double *own);

/* Collective. Allocates `rows->ghost` and fills it, for a matrix that is read just once. */
selig_status ghosts_fetch(struct arena *arena, const struct runtime *runtime, struct ghosts *ghosts,
                          struct rows *rows);

#endif
