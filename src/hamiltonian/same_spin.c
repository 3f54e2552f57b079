/*
 * Nearly all entries are doubles, and those are made clique by clique: a member is its parent with
 * two orbitals flipped, so the element between two members needs no work on bits.
 */
#include "hamiltonian/same_spin.h"

#include <omp.h>

#include "parallel/node_table.h"

enum {
    SAMPLED_ROWS = 8
};

/* Zeros are left out if they are this share of the entries, as in lattice models. */
static const double PRUNE_FROM = 0.25;

struct relative {
    int32_t position;
    int sign; /* of flipping the two orbitals */
    struct flips flips;
};

/* Rows are numbered by position, through all classes. */
struct builder {
    const struct term *term;
    int spin;
    const struct string_order *order;
    bool pruned;
    int64_t *next;                /* by row: where its next entry goes */
    struct sparse_entry *entries; /* NULL while they are only counted */
    struct relative *relatives;   /* room for any clique, for each thread */
    int64_t largest_clique;
};

static double zero_share(const struct builder *builder)
{
    const struct string_order *order = builder->order;
    const struct string_set *set = order->set;
    double zeros = 0, entries = 1;
    for (int sample = 0; sample < SAMPLED_ROWS; sample++) {
        const int32_t target = (int32_t)range_part(set->count, SAMPLED_ROWS, sample).first;
        int32_t source;
        FOR_CLIQUE_MATES (source, set->doubles.count > 0 ? &set->doubles : &set->singles, target)
            if (order->class_of[source] == order->class_of[target]) {
                zeros += term_same_spin(builder->term, builder->spin, target, source) == 0;
                entries++;
            }
    }
    return zeros / entries;
}

/* Gives the place of the entry after it. */
static int64_t append(const struct builder *builder, int64_t place, double weight, int32_t column)
{
    if (builder->entries)
        builder->entries[place] = (struct sparse_entry){weight, column, 0};
    return place + 1;
}

static void add_diagonal_and_singles(const struct builder *builder, int32_t row)
{
    const struct string_order *order = builder->order;
    const int32_t target = order->string_at[row];
    int64_t next = append(builder, builder->next[row],
                          term_same_spin(builder->term, builder->spin, target, target),
                          order_place_in_class(order, target));
    int32_t source;
    if (term_degree(builder->term) > 0)
        FOR_CLIQUE_MATES (source, &order->set->singles, target) {
            if (order->class_of[source] != order->class_of[target])
                continue;
            const double weight = term_same_spin(builder->term, builder->spin, target, source);
            if (weight != 0 || !builder->pruned)
                next = append(builder, next, weight, order_place_in_class(order, source));
        }
    builder->next[row] = next;
}

/* Sorts the members of a clique by class. Class c then runs from start[c] to start[c + 1]. */
static void list_relatives(const struct string_order *order, int64_t clique,
                           struct relative *relatives, int32_t start[MAX_CLASSES + 2])
{
    const struct cliques *cliques = &order->set->doubles;
    memset(start, 0, sizeof *start * (order->classes + 2));
    for (int64_t m = cliques->start[clique]; m < cliques->start[clique + 1]; m++)
        start[order->class_of[cliques->members[m]] + 2]++;
    for (int c = 0; c < order->classes; c++)
        start[c + 2] += start[c + 1];
    for (int64_t m = cliques->start[clique]; m < cliques->start[clique + 1]; m++) {
        const int32_t string = cliques->members[m];
        const struct flips flips = cliques->flips[m];
        const uint64_t *bits = string_bits(order->set, string);
        const int parity = bits_parity_below(bits, flips.high) ^ bits_parity_below(bits, flips.low);
        relatives[start[order->class_of[string] + 1]++] =
            (struct relative){order->position_of[string], 1 - 2 * parity, flips};
    }
}

static void add_doubles_of(const struct builder *builder, struct relative target,
                           const struct relative *sources, int32_t count, int32_t first_position)
{
    const int p = target.flips.high, q = target.flips.low;
    int64_t next = builder->next[target.position];
    for (const struct relative *source = sources; source < sources + count; source++) {
        const int r = source->flips.high, s = source->flips.low;
        if (r == p || r == q || s == p || s == q) /* itself, or a single */
            continue;
        const double value =
            integrals_antisymmetrised(builder->term->integrals, builder->spin, p, r, q, s);
        if (value != 0 || !builder->pruned)
            next = append(builder, next, target.sign * source->sign * value,
                          source->position - first_position);
    }
    builder->next[target.position] = next;
}

static bool clique_meets(const struct string_order *order, int64_t clique, struct range rows)
{
    const struct cliques *cliques = &order->set->doubles;
    for (int64_t m = cliques->start[clique]; m < cliques->start[clique + 1]; m++)
        if (range_holds(rows, order->position_of[cliques->members[m]]))
            return true;
    return false;
}

static void add_rows(const struct builder *builder, struct range rows)
{
    const struct string_order *order = builder->order;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++)
        add_diagonal_and_singles(builder, (int32_t)row);
    if (term_degree(builder->term) < 2)
        return;

    struct relative *relatives =
        builder->relatives + omp_get_thread_num() * builder->largest_clique;
    for (int64_t clique = 0; clique < order->set->doubles.count; clique++) {
        if (!clique_meets(order, clique, rows))
            continue;
        int32_t start[MAX_CLASSES + 2];
        list_relatives(order, clique, relatives, start);
        for (int c = 0; c < order->classes; c++)
            for (int32_t i = start[c]; i < start[c + 1]; i++)
                if (range_holds(rows, relatives[i].position))
                    add_doubles_of(builder, relatives[i], relatives + start[c],
                                   start[c + 1] - start[c], order->start[c]);
    }
}

/* Leaves the length of every row in `next`. Only pruning needs the values for that. */
static void count_entries(const struct builder *builder, int threads)
{
    const int32_t rows = builder->order->set->count;
    if (!builder->pruned) {
        pattern_count_rows(builder->order, term_degree(builder->term), builder->next);
        return;
    }
#pragma omp parallel for schedule(static, 1) num_threads(threads)
    for (int part = 0; part < threads; part++)
        add_rows(builder, range_part(rows, threads, part));
}

selig_status same_spin_create(struct arena *arena, const struct runtime *runtime,
                              const struct term *term, int spin, const struct string_order *order,
                              struct sparse blocks[MAX_CLASSES])
{
    const int32_t rows = order->set->count;
    const int threads = term_degree(term) > 0 ? runtime->threads : 1;
    SCOPED_ARENA(scratch, arena->report);
    struct builder builder = {term, spin, order,
                              .largest_clique = cliques_largest(&order->set->doubles)};
    int64_t *start;
    ALLOCATE(&scratch, start, rows + INT64_C(1));
    ALLOCATE(&scratch, builder.relatives, threads * builder.largest_clique);
    builder.pruned = term_degree(term) > 0 && zero_share(&builder) > PRUNE_FROM;
    builder.next = start + 1;
    count_entries(&builder, threads);
    counts_to_offsets(start, rows);

    struct node_table table;
    ALLOCATE(&scratch, builder.next, rows);
    TRY(node_table_create(arena, runtime->team, start[rows], sizeof *builder.entries, &table));
    memcpy(builder.next, start, sizeof *start * rows);
    builder.entries = table.data;
#pragma omp parallel for schedule(static, 1) num_threads(threads)
    for (int part = 0; part < threads; part++) {
        const struct range own =
            range_of_weight(start, (struct range){0, rows}, table.parts, table.part);
        add_rows(&builder, range_of_weight(start, own, threads, part));
    }
    TRY(node_table_seal(runtime->team, &table));

    for (int c = 0; c < order->classes; c++) {
        const int32_t size = order_size(order, c);
        TRY(sparse_share_rows(arena, runtime, start + order->start[c], builder.entries, size, size,
                              &blocks[c]));
    }
    return SELIG_OK;
}
