/* The product on one sector, in the three parts that product.h describes. */
#include "hamiltonian/product_sector.h"

/* V for one sector: for each class of pairs, a row of beta slots for every alpha slot. */
struct couplings {
    const struct product_sector *sector;
    int shift; /* 1 if both directions of a move share an element */
    int64_t offset[MAX_CLASSES + 1];
    double *host, *shared;
};

static int32_t coupling_count(const struct couplings *couplings, int spin, int class_index)
{
    return pairs_slot_count(&couplings->sector->product->connectivity.pairs[spin], class_index) >>
           couplings->shift;
}

static selig_status couplings_create(const struct product_sector *sector, const struct term *term,
                                     struct couplings *couplings)
{
    const struct pair_table *pairs = sector->product->connectivity.pairs;
    const int classes = sector->product->base.symmetry.classes,
              shift = term_ignores_direction(term);
    *couplings = (struct couplings){.sector = sector, .shift = shift};
    for (int c = 0; c < classes; c++)
        couplings->offset[c + 1] = couplings->offset[c] + (int64_t)coupling_count(couplings, 0, c) *
                                                              coupling_count(couplings, 1, c);
    ALLOCATE(sector->arena, couplings->host, couplings->offset[classes]);

    /* Where blocks are their own mirrors, the mirror image supplies the other triangle of V. */
    const bool triangle = sector->matrix.sector.parity != 0 && sector->matrix.sector.label == 0;
    for (int c = 0; c < classes; c++) {
        const int32_t width = coupling_count(couplings, 1, c);
#pragma omp parallel for schedule(dynamic, 8) num_threads(sector->runtime->threads)
        for (int32_t i = 0; i < coupling_count(couplings, 0, c); i++)
            for (int32_t j = 0; j < width; j++) {
                const int32_t alpha = i << shift, beta = j << shift;
                const double share = triangle ? (1 + COMPARE(alpha / 2, beta / 2)) / 2.0 : 1;
                const double value = share * term_mixed(term, pairs_move(&pairs[0], c, alpha),
                                                        pairs_move(&pairs[1], c, beta));
                if (value != 0) /* S^2 is nearly all zeros, whose pages then cost no memory */
                    couplings->host[couplings->offset[c] + (int64_t)i * width + j] = value;
            }
    }
    SHARE(sector->arena, sector->runtime, couplings->shared, couplings->host,
          couplings->offset[classes]);
    return SELIG_OK;
}

static bool complete_bundle(const void *user, struct link_kind kind, struct bundle *bundle)
{
    const struct couplings *couplings = user;
    const struct sector *sector = &couplings->sector->matrix.sector;
    const int target_columns = kind.target_class ^ sector->label;
    if (sector->parity != 0 && target_columns < kind.target_class)
        return false; /* the mirror image supplies this block */

    const int pair_class = kind.target_class ^ kind.source_class;
    int32_t used = coupling_count(couplings, 1, pair_class);
    const int64_t row =
        couplings->offset[pair_class] + (int64_t)(kind.slot >> couplings->shift) * used;
    while (used > 0 && couplings->host[row + used - 1] == 0)
        used--;
    bundle->matrix = couplings->sector->product->connectivity
                         .singles[target_columns][kind.source_class ^ sector->label];
    bundle->table = couplings->shared + row;
    bundle->slot_shift = couplings->shift;
    bundle->slot_limit = used << couplings->shift;
    return used > 0 && bundle->matrix.count > 0;
}

static selig_status reserve_buffer(struct product_sector *sector, int64_t length)
{
    if (sector->buffer && length <= sector->buffer_length)
        return SELIG_OK;
    TRY(runtime_fence(sector->runtime));
    arena_clear(&sector->buffer_arena);
    sector->buffer_length = length;
    return device_allocate(&sector->buffer_arena, sector->runtime, length, &sector->buffer);
}

static void list_row_products(const struct product_sector *sector, const struct term_tables *tables,
                              int spin, struct row_product *blocks)
{
    const struct product *product = sector->product;
    const struct partition *rows = &sector->rows[spin];
    const int32_t factor_count = pairs_slot_count(&product->connectivity.pairs[!spin], 0) / 2;
    const double *factors = tables->factors[spin];
    for (int b = 0; b < rows->blocks; factors += rows->mine[b++].count * factor_count) {
        const int columns = b ^ sector->matrix.sector.label;
        blocks[b] = (struct row_product){.offset = rows->offset[b],
                                         .rows = rows->width[b] > 0 ? rows->mine[b].count : 0,
                                         .matrix = tables->same_spin[!spin][columns],
                                         .field = product->connectivity.field[!spin][columns],
                                         .factors = factors,
                                         .factor_count = factor_count};
    }
}

static selig_status build_plan(struct product_sector *sector, enum observable observable)
{
    struct product *product = sector->product;
    const struct term_tables *tables = &product->terms[observable];
    struct term_plan *plan = &sector->plans[observable];
    TRY(product_build_term(product, observable));
    for (int spin = 0; spin < 2; spin++)
        list_row_products(sector, tables, spin, plan->blocks[spin]);

    struct couplings couplings;
    TRY(couplings_create(sector, &tables->term, &couplings));
    const struct links_recipe recipe = {.order = product->connectivity.layout->order[0],
                                        .pairs = &product->connectivity.pairs[0],
                                        .target = &sector->rows[0],
                                        .source = &sector->rows[0],
                                        .merge_directions = couplings.shift,
                                        .complete = complete_bundle,
                                        .user = &couplings};
    TRY(link_plan_create(sector->arena, sector->runtime, &recipe, &plan->links));
    TRY(reserve_buffer(sector, link_plan_buffer_length(&plan->links)));
    plan->built = true;
    return SELIG_OK;
}

selig_status sector_prepare(struct product_sector *sector, enum observable observable)
{
    return sector->plans[observable].built ? SELIG_OK : build_plan(sector, observable);
}

selig_status sector_allocate(struct product_sector *sector)
{
    TRY(arena_nest(sector->arena, &sector->buffer_arena));
    for (int spin = 0; spin < 2; spin++) {
        struct transpose *transpose = &sector->transposes[spin];
        TRY(transpose_create(sector->arena, sector->runtime, &sector->rows[spin],
                             &sector->rows[!spin], sector->matrix.sector.label, transpose));
        TRY(reserve_buffer(sector, transpose->outgoing_length + transpose->incoming_length));
        TRY(device_allocate(sector->arena, sector->runtime, partition_length(&sector->rows[1]),
                            &sector->work[spin]));
    }
    return SELIG_OK;
}

static selig_status transpose_from(struct product_sector *sector, int spin, enum copy_mode mode,
                                   double scale, const double *source, double *target)
{
    struct transpose *transpose = &sector->transposes[spin];
    return transpose_run(sector->runtime, transpose, mode, scale, source, target, sector->buffer,
                         sector->buffer + transpose->outgoing_length);
}

selig_status sector_unpack(struct product_sector *sector, const double *x, const double **whole)
{
    const int parity = sector->matrix.sector.parity;
    *whole = parity ? sector->work[0] : x;
    if (!parity)
        return SELIG_OK;
    BACKEND(sector->runtime, zero, sector->work[1], partition_length(&sector->rows[0]));
    patches_copy(sector->runtime, sector->unpacking, COPY_SET, 1, x, sector->work[1]);
    TRY(transpose_from(sector, SELIG_ALPHA, COPY_SET, parity, sector->work[1], sector->work[0]));
    patches_copy(sector->runtime, sector->unpacking, COPY_ADD, 1, x, sector->work[0]);
    return SELIG_OK;
}

selig_status sector_pack(struct product_sector *sector, const double *whole, double scale,
                         double *x)
{
    const int parity = sector->matrix.sector.parity;
    TRY(transpose_from(sector, SELIG_ALPHA, COPY_SET, parity, whole, sector->work[0]));
    patches_copy(sector->runtime, sector->unpacking, COPY_REVERSE, scale, whole, x);
    patches_copy(sector->runtime, sector->unpacking, COPY_REVERSE | COPY_ADD, scale,
                 sector->work[0], x);
    return SELIG_OK;
}

selig_status sector_apply(struct product_sector *sector, enum observable observable,
                          const double *x, double *y)
{
    const struct runtime *runtime = sector->runtime;
    struct term_plan *plan = &sector->plans[observable];
    const int blocks = sector->rows[0].blocks;
    const bool mirrored = sector->matrix.sector.parity != 0;
    if (!plan->built)
        TRY(build_plan(sector, observable));

    const double *in;
    double *out = mirrored ? sector->work[1] : y;
    TRY(sector_unpack(sector, x, &in));
    TRY(link_plan_start(runtime, &plan->links, in, sector->buffer));
    BACKEND(runtime, multiply_rows, plan->blocks[SELIG_ALPHA], blocks, in, out);
    TRY(link_plan_finish(runtime, &plan->links, in, out, sector->buffer));
    if (mirrored) /* H X = out + parity * out^T, and packing takes the mean of those two */
        return sector_pack(sector, out, 2, y);

    TRY(transpose_from(sector, SELIG_ALPHA, COPY_SET, 1, x, sector->work[0]));
    BACKEND(runtime, multiply_rows, plan->blocks[SELIG_BETA], blocks, sector->work[0],
            sector->work[1]);
    return transpose_from(sector, SELIG_BETA, COPY_ADD, 1, sector->work[1], y);
}
