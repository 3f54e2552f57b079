/* Launches the product on cliques, in batches of them that fit the workspace. */
#include "backends/gpu/gpu.h"

/* What every batch of a product has in common. */
struct outline {
    const struct clique_product *product;
    struct clique_class classes[MAX_CLIQUE_CLASSES];
    int32_t widest, bands, groups; /* the most of any class or block */
};

static struct outline outline_of(const struct clique_product *product)
{
    struct outline outline = {.product = product};
    for (int c = 0; c < product->classes; c++) {
        outline.classes[c].width = product->widths[c];
        outline.widest = MAX(outline.widest, product->widths[c]);
    }
    for (int32_t b = 0; b < product->block_count; b++) {
        const struct hop_block *block = &product->blocks[b];
        struct clique_class *target = &outline.classes[block->target_class];
        if (target->end_block == 0)
            target->first_block = b;
        target->end_block = b + 1;
        target->bands = block->bands;
        outline.bands = MAX(outline.bands, block->bands);
        outline.groups = MAX(outline.groups, block->groups);
    }
    return outline;
}

/* The members that get results: none in a class that no block reaches. */
static int32_t targets_in(const struct outline *outline, int64_t clique, int class_index)
{
    const struct clique_product *product = outline->product;
    const int64_t *start = product->host_start + clique * product->classes + class_index;
    return outline->classes[class_index].bands > 0 ? (int32_t)(start[1] - start[0]) : 0;
}

struct clique_plan {
    struct range cliques;
    int64_t members, largest;
    int64_t class_duos[MAX_CLIQUE_CLASSES];
    int64_t duos; /* with the empty ones that fill each class's last job */
};

static struct clique_plan with_next_clique(const struct outline *outline, struct clique_plan plan)
{
    const int classes = outline->product->classes;
    const int64_t clique = plan.cliques.first + plan.cliques.count++;
    const int64_t *start = outline->product->host_start + clique * classes;
    plan.members += start[classes] - start[0];
    plan.largest = MAX(plan.largest, start[classes] - start[0]);
    plan.duos = 0;
    for (int c = 0; c < classes; c++) {
        plan.class_duos[c] += divide_up(targets_in(outline, clique, c), DUO);
        plan.duos += divide_up(plan.class_duos[c], JOB_DUOS) * JOB_DUOS;
    }
    return plan;
}

/* In the workspace, in this order, each in doubles from its start. The weights come last. */
struct places {
    int64_t blocks, duos, panel, results, weights;
    int64_t group_length; /* of the weights */
};

static struct places places_of(const struct outline *outline, const struct clique_plan *plan)
{
    const int64_t rows = room_for(plan->members * outline->widest, sizeof(double));
    struct places at = {.blocks = room_for(1, sizeof outline->classes),
                        .group_length = plan->duos * plan->largest * DUO};
    at.duos = at.blocks + room_for(outline->product->block_count, sizeof(struct hop_block));
    at.panel = at.duos + room_for(plan->duos, sizeof(struct duo));
    at.results = at.panel + rows;
    at.weights = at.results + rows;
    return at;
}

/* At least one clique. */
static struct clique_plan plan_from(const struct gpu *gpu, const struct outline *outline,
                                    int64_t first)
{
    struct clique_plan plan =
        with_next_clique(outline, (struct clique_plan){.cliques.first = first});
    while (first + plan.cliques.count < outline->product->count) {
        const struct clique_plan larger = with_next_clique(outline, plan);
        const struct places at = places_of(outline, &larger);
        if (larger.duos > MAX_BATCH_DUOS ||
            at.weights + at.group_length * outline->groups > gpu->budget)
            break;
        plan = larger;
    }
    return plan;
}

static void list_duos(const struct outline *outline, struct range cliques, struct duo *duos)
{
    const int classes = outline->product->classes;
    const int64_t *start = outline->product->host_start + cliques.first * classes;
    int count = 0;
    for (int c = 0; c < classes; c++) {
        for (int32_t clique = 0; clique < cliques.count; clique++) {
            const int32_t first = (int32_t)(start[clique * classes + c] - start[0]);
            const int32_t size = targets_in(outline, cliques.first + clique, c);
            for (int32_t p = 0; p < size; p += DUO)
                duos[count++] = (struct duo){clique, c, first + p, MIN(DUO, size - p)};
        }
        while (count % JOB_DUOS != 0)
            duos[count++] = (struct duo){.class_index = c};
    }
}

/*
 * Sends a batch's description to the device. Its `groups` are as many as it has room for: all,
 * unless one clique is too much for the workspace.
 */
static bool post_batch(struct gpu *gpu, const struct outline *outline,
                       const struct clique_plan *plan, struct clique_batch *batch)
{
    const struct clique_product *product = outline->product;
    const struct places at = places_of(outline, plan);
    const int64_t room = MAX(gpu->budget - at.weights, gpu->budget / 8);
    const int64_t groups = MIN(MAX(room / at.group_length, 1), outline->groups);
    if (!gpu_reserve(gpu, at.weights + at.group_length * groups))
        return false;
    const int64_t first_part = plan->cliques.first * product->classes;
    double *data = gpu->workspace;
    *batch = (struct clique_batch){.start = product->start + first_part,
                                   .members = product->members + product->host_start[first_part],
                                   .couplings = product->couplings,
                                   .table = product->table,
                                   .classes = (const struct clique_class *)data,
                                   .blocks = (const struct hop_block *)(data + at.blocks),
                                   .duos = (const struct duo *)(data + at.duos),
                                   .panel = data + at.panel,
                                   .results = data + at.results,
                                   .weights = data + at.weights,
                                   .first_member = product->host_start[first_part],
                                   .member_count = (int32_t)plan->members,
                                   .parts = (int32_t)plan->cliques.count * product->classes,
                                   .class_count = product->classes,
                                   .index_count = product->index_count,
                                   .widest = outline->widest,
                                   .largest = (int32_t)plan->largest,
                                   .groups = (int32_t)groups};
    list_duos(outline, plan->cliques, gpu->duos);
    gpu_post(gpu, outline->classes, data, sizeof *outline->classes * product->classes);
    gpu_post(gpu, product->blocks, data + at.blocks, sizeof *batch->blocks * product->block_count);
    gpu_post(gpu, gpu->duos, data + at.duos, sizeof *gpu->duos * plan->duos);
    return true;
}

static void multiply_batch(struct gpu *gpu, const struct outline *outline,
                           struct clique_batch batch, int64_t duos, struct rows x, struct rows y)
{
    batch.chunks = divide_up(batch.widest, LANES);
    LAUNCH(gpu, pack_members, divide_up(batch.member_count, LANES) * batch.chunks, batch, x);
    for (; batch.first_group < outline->groups; batch.first_group += batch.groups) {
        batch.chunks = divide_up(batch.groups, LANES);
        LAUNCH(gpu, pack_weights, duos * batch.chunks, batch);
        batch.chunks = outline->bands;
        LAUNCH(gpu, multiply_cliques, duos / JOB_DUOS * batch.chunks, batch);
        batch.chunks = divide_up(batch.widest, SQUARE);
        LAUNCH(gpu, add_members, duos * batch.chunks, batch, y);
    }
}

void gpu_multiply_cliques(struct backend *backend, const struct clique_product *product,
                          struct rows x, struct rows y)
{
    struct gpu *gpu = as_gpu(backend);
    const struct outline outline = outline_of(product);
    for (int64_t first = 0; first < product->count;) {
        const struct clique_plan plan = plan_from(gpu, &outline, first);
        struct clique_batch batch;
        if (plan.duos > 0 && post_batch(gpu, &outline, &plan, &batch))
            multiply_batch(gpu, &outline, batch, plan.duos, x, y);
        first += plan.cliques.count;
    }
}
