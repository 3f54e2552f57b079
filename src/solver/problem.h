/* The matrix that the iteration diagonalises: H on one sector, plus any penalty on spin. */
#ifndef SELIG_SOLVER_PROBLEM_H
#define SELIG_SOLVER_PROBLEM_H

#include "hamiltonian/operator.h"
#include "solver/space.h"

/* strength * (S^2 - target), or strength * (S^2 - target)^2 where lower spins exist. */
struct penalty {
    double strength; /* 0 for none */
    double target;
    bool squared;
    double sz;
};

/* The vectors that applying the penalty needs. */
static inline int penalty_vector_count(const struct penalty *penalty)
{
    return penalty->strength > 0 ? 1 + penalty->squared : 0;
}

struct problem {
    const struct runtime *runtime;
    struct matrix *matrix;
    struct penalty penalty;
    struct span scratch;  /* for the penalty */
    struct span diagonal; /* empty unless it is stored; a complex element has it twice */
    bool diagonal_is_filled;
    int64_t products;
    double product_seconds;
};

/* Collective. y = H x, counted and timed. */
selig_status problem_apply_energy(struct problem *problem, struct span x, struct span y);

/* Collective. With the penalty, to each vector. */
selig_status problem_apply(struct problem *problem, struct span x, struct span y);

/* Walks a rank's elements on the host, a bounded number at a time. */
struct scan {
    struct range elements;
    int width;        /* the doubles of an element */
    int64_t *keys;    /* NULL if not asked for */
    double *diagonal; /* penalty included; NULL if not asked for or not known */
    double *values;   /* for the caller's use, with `width` doubles an element */
};

enum {
    SCAN_KEYS = 1,
    SCAN_DIAGONAL = 2
};

/* The most of a rank's elements that a scan has at a time. */
double scan_length(double elements);

selig_status scan_create(struct arena *arena, const struct problem *problem, int wanted,
                         struct scan *scan);

/* False after the last. */
bool scan_next(const struct problem *problem, struct scan *scan);

/* Copies the values to the same elements of a vector in backend memory. */
void scan_upload(const struct problem *problem, const struct scan *scan, double *vector);

/* Likewise the diagonal, but to the start of `target`. It spoils the values. */
void scan_upload_diagonal(const struct problem *problem, const struct scan *scan, double *target);

/* The imaginary parts of a random vector have a seed of their own. */
static inline uint64_t seed_of_part(uint64_t seed, int part)
{
    return part ? ~seed : seed;
}

/* Fills the problem's diagonal, unless it is empty. */
selig_status problem_fill_diagonal(struct problem *problem);

static inline bool problem_has_elements(const struct problem *problem)
{
    return problem->matrix->ops->element || problem->matrix->ops->complex_element;
}

/* The dense matrix among some keys; where elements are not known, just the given diagonal. */
selig_status problem_block(const struct problem *problem, int size, const int64_t *keys,
                           const double *diagonal, struct scalars block);

/* Fills x with numbers that depend on the seed, but not on the ranks. */
selig_status problem_random(const struct problem *problem, uint64_t seed, double *x);

#endif
