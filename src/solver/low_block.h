/*
 * The dense block of a sector's lowest diagonal elements, diagonalised. It gives the first guesses,
 * and preconditions those elements. Calls that return a status are collective.
 */
#ifndef SELIG_SOLVER_LOW_BLOCK_H
#define SELIG_SOLVER_LOW_BLOCK_H

#include "solver/problem.h"

struct low_block {
    const struct runtime *runtime;
    int size;               /* 0 without a diagonal */
    bool exact;             /* it is the whole matrix */
    double *diagonal;       /* of its members, ascending */
    double *values;         /* likewise */
    struct scalars vectors; /* a column for each */
    struct patches places;  /* from the members to this rank's elements */
    double *staged;         /* two numbers for each member, in backend memory */
};

selig_status low_block_create(struct arena *arena, const struct problem *problem, int64_t size,
                              struct low_block *block);

/* The members' elements of x and then those of y, on every rank. */
selig_status low_block_read(const struct low_block *block, struct span x, struct span y,
                            struct scalars elements);

/* Sets or adds to the members' elements of x. */
void low_block_write(const struct low_block *block, struct scalars elements, enum copy_mode mode,
                     struct span x);

#endif
