/* Davidson's new direction: a residual, preconditioned, with Olsen's term. */
#ifndef SELIG_SOLVER_CORRECTION_H
#define SELIG_SOLVER_CORRECTION_H

#include "solver/iteration.h"

/* The spare vectors that a sector's corrections need. */
static inline int correction_spares(const struct sector *sector)
{
    return sector->has_preconditioner ? 2 : 0;
}

/* How much of a root's next correction can be done in the pass that forms its residual. */
struct division correction_plan(const struct iteration *iteration, int root);

/*
 * Collective. Turns a root's residual r into the correction of its Ritz vector x, spoiling x. Both
 * were formed as planned, and gave the sums.
 */
selig_status correction_form(struct iteration *iteration, int root, struct division plan,
                             const double sums[RESIDUAL_SUMS], struct span x, struct span r);

#endif
