#include "solver/iteration.h"

#include <float.h>
#include <math.h>

#include "solver/scan.h"

/*
 * A Ritz vector with residual r, a margin m above the lowest states, has an amplitude of at most
 * r / m on any of those. It is outranked once that bound is this small.
 */
static const double OUTRANKED_AMPLITUDE = 1e-2;

/*
 * That bound is no evidence if the start had even less of a lower state. So the residual must also
 * fall by this factor, in the course of which the iteration would have brought such a state out.
 */
static const double OUTRANKED_REDUCTION = 3e-3;

/* Below this dimension products cost next to nothing, and more evidence is asked for. */
static const double SMALL_SECTOR = 1e4;

/* Values this close are one level, of which the sector searched first keeps the root. */
static const double TIE = 1e-11;

enum {
    MAX_REBUILDS = 3,
    MAX_RANDOM_TRIES = 8
};

void iteration_set_values(struct iteration *iteration, const double *values, int count)
{
    memcpy(iteration->values, values, sizeof *values * iteration->roots);
    iteration->scale = fmax(iteration->scale, fmax(fabs(values[0]), fabs(values[count - 1])));
}

/* The value that a root must get below: the last of the wanted among its rivals and lower roots. */
static double ceiling(const struct iteration *iteration, int root)
{
    double value = INFINITY;
    for (int own = 0, rival = 0; own + rival < iteration->settings->roots;) {
        const double next_own = own < root ? iteration->values[own] : INFINITY;
        const double next_rival =
            rival < iteration->rival_count ? iteration->rivals[rival] : INFINITY;
        value = fmin(next_own, next_rival);
        *(next_own < next_rival ? &own : &rival) += 1;
    }
    return value;
}

enum verdict iteration_verdict(const struct iteration *iteration, int root)
{
    const double residual = iteration->residuals[root];
    /* Rounding errors pile up in the search space as it is rotated. */
    const double noise = DBL_EPSILON * iteration->scale * (4 + iteration->age);
    if (residual <= fmax(iteration->tolerance, noise))
        return CONVERGED;
    if (root == 0 && iteration->settings->search == SELIG_SEARCH_ALL)
        return UNSETTLED;
    const double margin = iteration->values[root] - ceiling(iteration, root);
    const double smallness =
        fmin((double)iteration->problem.matrix->sector.dimension / SMALL_SECTOR, 1);
    const double bound = fmin(OUTRANKED_AMPLITUDE * margin, OUTRANKED_REDUCTION * sqrt(smallness) *
                                                                iteration->first_residuals[root]);
    return residual <= bound ? OUTRANKED : UNSETTLED;
}

static int count_contenders(const struct iteration *iteration)
{
    int count = 0;
    while (count < MIN(iteration->roots, iteration->settings->roots) &&
           iteration->values[count] + fmin(TIE, iteration->tolerance) < ceiling(iteration, count))
        count++;
    return count;
}

selig_status iteration_step(struct iteration *iteration, bool *go_on)
{
    const struct settings *settings = iteration->settings;
    struct watch *watch = iteration->watch;
    for (int root = 0; root < iteration->roots; root++)
        if (iteration->first_residuals[root] == 0 && isfinite(iteration->residuals[root]))
            iteration->first_residuals[root] = iteration->residuals[root];

    int root = 0;
    while (root < iteration->roots && iteration_verdict(iteration, root) != UNSETTLED)
        root++;
    const bool settled = root == iteration->roots;
    iteration->contenders = count_contenders(iteration);
    if (settled)
        root = MAX(iteration->contenders - 1, 0);

    const selig_progress progress = {.sector = iteration->sector,
                                     .iteration = iteration->steps,
                                     .root = root,
                                     .products =
                                         watch->totals->products + iteration->problem.products,
                                     .energy = iteration->values[root] + watch->constant,
                                     .residual = iteration->residuals[root],
                                     .seconds = MPI_Wtime() - watch->start_time};
    double halt = watch->halt;
    if (settings->time_limit > 0 && progress.seconds >= settings->time_limit)
        halt = fmax(halt, SELIG_STOP_TIME_LIMIT);
    if (settings->monitor && settings->monitor(&progress, settings->monitor_user) != 0)
        halt = SELIG_STOP_REQUESTED;
    double votes[2] = {halt, watch->saver && MPI_Wtime() >= watch->save_time};
    TRY(team_reduce(iteration->runtime->team, REDUCE_MAX, votes, 2));
    watch->halt = (selig_stop)votes[0];
    watch->save_due = votes[1] != 0;

    iteration->stop = settled ? SELIG_STOP_CONVERGED : watch->halt;
    if (!settled && !watch->halt && iteration->steps >= settings->max_iterations)
        iteration->stop = SELIG_STOP_ITERATION_LIMIT;
    *go_on = !settled && iteration->stop == SELIG_STOP_CONVERGED;
    iteration->steps += *go_on;
    iteration->age += *go_on;
    return SELIG_OK;
}

selig_status iteration_top_up(struct iteration *iteration, struct span basis, int settled,
                              int *added, int wanted)
{
    wanted = (int)MIN(wanted, iteration->problem.matrix->sector.dimension - settled);
    for (int tries = 0; *added < wanted; tries++) {
        if (tries == MAX_RANDOM_TRIES)
            return FAIL(iteration->runtime->report, SELIG_ERROR_NUMERICAL,
                        "no new direction can be found for the search space");
        int fresh = wanted - *added;
        for (int i = *added; i < wanted; i++)
            TRY(scan_fill_random(&iteration->problem, ++iteration->seed,
                                 span_at(basis, settled + i)));
        TRY(space_orthonormalise(basis, settled + *added, &fresh, NULL));
        *added += fresh;
    }
    return SELIG_OK;
}

selig_status iteration_check(struct iteration *iteration)
{
    const struct runtime *runtime = iteration->runtime;
    const struct span image = span_slice(iteration->vectors, iteration->roots, 1);
    for (int root = 0; root < iteration->contenders; root++) {
        const struct span x = span_slice(iteration->vectors, root, 1);
        double norm;
        TRY(space_normalise(x, &norm));
        TRY(problem_apply(&iteration->problem, x, image));
        TRY(space_dot(x, image, &iteration->values[root]));
        double sums[RESIDUAL_SUMS];
        space_residual(iteration->values[root], (struct divisor){0}, x, image, sums);
        TRY(space_sum(runtime, sums, RESIDUAL_SUMS));
        iteration->residuals[root] = sqrt(sums[SUM_R_R]);
    }
    return SELIG_OK;
}

bool iteration_within_tolerance(const struct iteration *iteration)
{
    for (int root = 0; root < iteration->contenders; root++)
        if (iteration->residuals[root] > iteration->tolerance)
            return false;
    return true;
}

selig_status iteration_solve(struct iteration *iteration, const struct method *method)
{
    for (int rebuilds = 0;; rebuilds++) {
        int count = iteration->roots;
        TRY(space_orthonormalise(iteration->vectors, 0, &count, NULL));
        TRY(iteration_top_up(iteration, iteration->vectors, 0, &count, iteration->roots));
        iteration->age = 0;
        TRY(method->run(iteration));

        TRY(iteration_check(iteration));
        if (iteration->stop != SELIG_STOP_CONVERGED || iteration_within_tolerance(iteration))
            return SELIG_OK;
        if (rebuilds == MAX_REBUILDS) {
            iteration->stop = SELIG_STOP_PRECISION;
            return SELIG_OK;
        }
    }
}
