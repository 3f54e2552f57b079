/*
 * The kernels of both GPU backends, and their arguments. A launch is a number of independent jobs,
 * each done by one block or team. The bodies are in kernels/.
 */
#ifndef SELIG_BACKENDS_GPU_KERNELS_H
#define SELIG_BACKENDS_GPU_KERNELS_H

#include "backends/backend.h"
#include "backends/clique_tables.h"
#include "backends/flip_tables.h"

enum {
    THREADS = 256,
    LANE_BITS = 5,
    LANES = 1 << LANE_BITS, /* 256 bytes of doubles: a warp, or half a wavefront */
    SQUARE = LANES * LANES,
    PITCH = LANES + 1, /* of a square in shared memory, so that a column spans all banks */
    SHARED_SQUARE = LANES * PITCH,
    GRAM_LEFT = 4,
    GRAM_RIGHT = 2,      /* or the two parts of one complex product */
    COMBINE_TARGETS = 4, /* that one pass over the sources makes */
    COMBINE_SHARED = 2048,
    ADD_LINKS = 8,
    ADD_COLUMNS = SQUARE / ADD_LINKS,
    DUO = 2, /* members of a clique, whose sums for RUN_HOPS hops a thread keeps in registers */
    RUN_HOPS = 3,
    JOB_DUOS = 7, /* the most that let two jobs share a gfx90a's 64 KiB */
    BAND_PITCH = BAND_COLUMNS + 1,
    STAGES = 32, /* a duo has a note in shared memory for each of these, and two more */
    FIRST_SOURCE = STAGES,
    FIRST_WEIGHT,
    CLIQUE_SHARED = JOB_DUOS * (DUO * BAND_PITCH + STAGES + 2)
};

/* Each kernel's name, and its doubles of shared memory. */
#define GPU_KERNELS(X)                                                                             \
    X(fill, 1)                                                                                     \
    X(gram, (GRAM_LEFT * GRAM_RIGHT * THREADS))                                                    \
    X(gram_complex, (GRAM_LEFT * GRAM_RIGHT * THREADS))                                            \
    X(add_parts, THREADS)                                                                          \
    X(combine, COMBINE_SHARED)                                                                     \
    X(combine_complex, COMBINE_SHARED)                                                             \
    X(residual, (RESIDUAL_SUMS * THREADS))                                                         \
    X(copy_patches, SHARED_SQUARE)                                                                 \
    X(pack_rows, SHARED_SQUARE)                                                                    \
    X(multiply_rows, SHARED_SQUARE)                                                                \
    X(pack_links, SHARED_SQUARE)                                                                   \
    X(multiply_links, SHARED_SQUARE)                                                               \
    X(add_links, 1)                                                                                \
    X(pack_members, SHARED_SQUARE)                                                                 \
    X(pack_weights, SHARED_SQUARE)                                                                 \
    X(multiply_cliques, CLIQUE_SHARED)                                                             \
    X(add_members, 1)                                                                              \
    X(contract_rows, SHARED_SQUARE)                                                                \
    X(contract_links, SHARED_SQUARE)                                                               \
    X(add_slots, THREADS)                                                                          \
    X(multiply_stored, SHARED_SQUARE)                                                              \
    X(multiply_stored_complex, SHARED_SQUARE)                                                      \
    X(multiply_listed, SHARED_SQUARE)                                                              \
    X(multiply_flips, SHARED_SQUARE)

#define KERNEL_NUMBER(name, shared) KERNEL_##name,
enum kernel {
    GPU_KERNELS(KERNEL_NUMBER) KERNEL_COUNT
};

struct fill_arguments {
    double *target;
    int64_t length;
    double value;
};

/* Sum k of a reduction is first found in `parts` pieces, at partial[k * parts]. */
struct reduction {
    double *partial;
    int64_t parts;
};

struct gram_arguments {
    struct vectors left, right;
    struct reduction out;
};

struct add_parts_arguments {
    struct reduction in;
    double *sums;
};

struct combine_arguments {
    struct vectors source, target;
    const double *coefficients;
    double keep;
    int shift;     /* a job takes 2^shift elements of every vector at a time */
    double *spill; /* each job's results, if shared memory cannot hold even one element's */
};

struct residual_arguments {
    struct ritz_pair pair; /* with its coefficients on the device */
    struct divisor divisor;
    double *x, *r;
    struct reduction out;
};

struct copy_patches_arguments {
    const struct patch *patches;
    int64_t splits; /* jobs for each patch */
    int mode;
    double scale;
    const double *source;
    double *target;
};

/*
 * A matrix cut into tiles of 2^shift rows, each transposed into a panel. Neighbouring threads take
 * a tile's rows, so they read neighbouring words whichever column a sparse entry names.
 */
struct panels {
    double *data;
    int64_t rows;
    int32_t columns;
    int shift;
};

struct pack_rows_arguments {
    const double *source;
    int64_t stride;
    struct panels panels;
};

struct multiply_rows_arguments {
    struct sparse matrix, field;
    struct panels x, factors;
    double *y;
};

struct contract_rows_arguments {
    struct sparse pattern;
    struct panels bra, ket;
    double *sums;
};

/* Up to LANES links of one bundle. The offsets are into the batch's `data`. */
struct link_tile {
    struct bundle bundle;
    int64_t sources, targets; /* its panels; only a contraction has the second */
    int64_t results;          /* a row for each link, or in a contraction a sum for each entry */
    int32_t first_link;       /* counted through the batch */
    int32_t shift;
    int32_t run; /* on a bundle's first tile in the batch, how many it has there; else 0 */
};

/* What one link has to add to its target. */
struct link_result {
    double *target;
    const double *values;
    int32_t width, earlier, later;
};

/* As many tiles as the workspace holds. */
struct link_batch {
    const struct link_tile *tiles;
    struct link_result *results;
    double *data;
    int64_t link_count;
    int64_t chunks; /* jobs for each tile, enough for the largest */
};

struct pack_links_arguments {
    struct link_batch batch;
    struct rows rows;
    bool targets;
};

struct multiply_links_arguments {
    struct link_batch batch;
    struct rows y;
};

struct add_links_arguments {
    struct link_batch batch;
};

struct contract_links_arguments {
    struct link_batch batch;
};

struct add_slots_arguments {
    struct link_batch batch;
};

/* Up to DUO members of one clique and class. Cliques and members are counted through the batch. */
struct duo {
    int32_t clique, class_index;
    int32_t member, size;
};

struct clique_class {
    int32_t width, bands;
    int32_t first_block, end_block; /* those that end in it */
};

/* As many cliques as the workspace holds, and a run of groups. */
struct clique_batch {
    const int64_t *start; /* these two from the batch's first clique on */
    const struct clique_member *members;
    const struct coupling *couplings;
    const double *table;

    /* In the workspace. */
    const struct clique_class *classes;
    const struct hop_block *blocks;
    const struct duo *duos; /* by class, each filled up to whole jobs with empty ones */
    double *panel;          /* [column][member] */
    double *results;        /* [member][column] */
    double *weights;

    int64_t first_member;
    int64_t chunks;              /* jobs for each of a launch's rows, enough for the largest */
    int32_t member_count, parts; /* a part is one clique's members of one class */
    int32_t class_count, index_count;
    int32_t widest, largest; /* class and clique */
    int32_t first_group, groups;
};

struct pack_members_arguments {
    struct clique_batch batch;
    struct rows x;
};

struct pack_weights_arguments {
    struct clique_batch batch;
};

struct multiply_cliques_arguments {
    struct clique_batch batch;
};

struct add_members_arguments {
    struct clique_batch batch;
    struct rows y;
};

struct multiply_stored_arguments {
    struct stored_product product;
    const double *x;
    double *y;
};

/* The complex kernels take the arguments of their real twins. */
struct gram_complex_arguments {
    struct gram_arguments twin;
};

struct combine_complex_arguments {
    struct combine_arguments twin;
};

struct multiply_stored_complex_arguments {
    struct multiply_stored_arguments twin;
};

struct multiply_listed_arguments {
    struct listed_product product;
    const double *x;
    double *y;
};

struct multiply_flips_arguments {
    struct flip_product product;
    const double *x;
    double *y;
};

#define KERNEL_MEMBER(name, shared) struct name##_arguments name;
union kernel_arguments {
    GPU_KERNELS(KERNEL_MEMBER)
};

/* How many chunks of `size` cover `count`. */
#define CHUNKS(count, size) (((int64_t)(count) + (size)-1) / (size))

/* The least shift with 2^shift >= count, but at most `limit`. */
BACKEND_INLINE int shift_covering(int64_t count, int limit)
{
    int shift = 0;
    while (shift < limit && (int64_t)1 << shift < count)
        shift++;
    return shift;
}

/* The elements of a bundle's table that its slots reach. */
BACKEND_INLINE int64_t table_length(const struct bundle *bundle)
{
    return CHUNKS(bundle->slot_limit, 1 << bundle->slot_shift);
}

#endif
