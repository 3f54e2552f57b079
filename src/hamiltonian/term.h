/*
 * H (without its constant) and S^2, both in the one form that the product evaluates:
 *
 *     A (x) 1  +  1 (x) B  +  sum over pq, rs of V[pq][rs] Ea[pq] (x) Eb[rs]
 */
#ifndef SELIG_HAMILTONIAN_TERM_H
#define SELIG_HAMILTONIAN_TERM_H

#include "basis/connections.h"
#include "hamiltonian/integrals.h"
#include "hamiltonian/operator.h"

struct term {
    enum observable observable;
    const struct integrals *integrals;
    const struct string_set *strings[2];
};

/* The most excitations of one spin that A and B span. */
static inline int term_degree(const struct term *term)
{
    return term->observable == ENERGY ? 2 : 0;
}

/* Whether V is the same for both directions of a move. */
static inline bool term_ignores_direction(const struct term *term)
{
    return term->observable == ENERGY;
}

/* An element of A or B. */
double term_same_spin(const struct term *term, int spin, int32_t target, int32_t source);

/* An element of V. */
double term_mixed(const struct term *term, struct move alpha, struct move beta);

/* The sum of V over the number operators of `string`, for a move of the other spin. */
double term_field(const struct term *term, int spin, int32_t string, struct move other);

/* A whole element between two determinants, each an alpha and a beta string. */
double term_element(const struct term *term, const int32_t target[2], const int32_t source[2]);

/* What makes the diagonal cheap. */
struct term_diagonal {
    double *of_string[2]; /* of A and B */
    double *number_pairs; /* V[pp][rr] */
};

selig_status term_diagonal_create(struct arena *arena, const struct term *term,
                                  struct term_diagonal *tables);

/* The least that the diagonal rises from one alpha string to another, for any beta string. */
double term_diagonal_rise(const struct term *term, const struct term_diagonal *tables, int32_t from,
                          int32_t to);

/* For one alpha string with each of some beta strings. */
void term_diagonal_row(const struct term *term, const struct term_diagonal *tables, int32_t alpha,
                       int64_t count, const int32_t *betas, double *diagonal);

#endif
