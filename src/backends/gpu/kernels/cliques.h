/*
 * The product on whole cliques. A batch's source rows are transposed into one panel, and its
 * couplings into the order of their use. A job then holds one band of a few members' results in
 * shared memory and goes through the groups, whose hops have different targets and so run together.
 */
#ifndef SELIG_BACKENDS_GPU_CLIQUES_H
#define SELIG_BACKENDS_GPU_CLIQUES_H

#include "backends/gpu/kernels/job.h"

/* Where a clique's members of one class begin, counted through the batch. */
KERNEL_CODE int part_start(const struct clique_batch *batch, int part)
{
    return (int)(batch->start[part] - batch->first_member);
}

KERNEL_CODE void pack_members_job(const struct pack_members_arguments *a, struct job job)
{
    const struct clique_batch *batch = &a->batch;
    const int64_t first = job.index / batch->chunks * LANES;
    const int64_t left = job.index % batch->chunks * LANES;
    const int rows = (int)lesser(LANES, batch->member_count - first);
    note_rows(job, batch->start, 0, batch->parts, batch->first_member + first, rows);
    FOR_ITEMS (item, job, rows * LANES) {
        const int i = item / LANES, j = item % LANES;
        const bool inside = left + j < batch->classes[noted_row(job, i) % batch->class_count].width;
        job.shared[i * PITCH + j] =
            inside ? rows_at(a->x, batch->members[first + i].source)[left + j] : 0;
    }
    BARRIER();
    FOR_ITEMS (item, job, lesser(LANES, batch->widest - left) * LANES) {
        const int i = item % LANES, j = item / LANES;
        if (i < rows)
            batch->panel[(left + j) * batch->member_count + first + i] = job.shared[i * PITCH + j];
    }
}

/* With the members' signs. A duo's missing member has only zeros. */
KERNEL_CODE struct coupling coupling_of(const struct clique_batch *batch, struct duo duo, int p,
                                        int source)
{
    struct coupling coupling = {0, 0, 0};
    if (p < duo.size) {
        const struct clique_member *to = batch->members + duo.member + p;
        const struct clique_member *from = batch->members + source;
        coupling = batch->couplings[(int64_t)to->index * batch->index_count + from->index];
        coupling.sign *= to->sign * from->sign;
    }
    return coupling;
}

/* The weights are [duo][group of the batch][member of the clique][member of the duo]. */
KERNEL_CODE int weights_at(const struct clique_batch *batch, int duo, int group)
{
    return (duo * batch->groups + group) * batch->largest * DUO;
}

KERNEL_CODE void pack_weights_job(const struct pack_weights_arguments *a, struct job job)
{
    const struct clique_batch *batch = &a->batch;
    const int number = (int)(job.index / batch->chunks);
    const struct duo duo = batch->duos[number];
    const int left = (int)(job.index % batch->chunks) * LANES;
    const int groups = (int)lesser(LANES, batch->groups - left);
    const int first = part_start(batch, duo.clique * batch->class_count);
    const int pairs = DUO * (part_start(batch, (duo.clique + 1) * batch->class_count) - first);
    for (int done = 0; done < pairs && duo.size > 0; done += LANES) {
        const int rows = (int)lesser(LANES, pairs - done);
        FOR_ITEMS (item, job, rows * LANES) {
            const int i = item / LANES, j = item % LANES, g = batch->first_group + left + j;
            const struct coupling c = coupling_of(batch, duo, i % DUO, first + (done + i) / DUO);
            job.shared[i * PITCH + j] = g < c.limit ? c.sign * batch->table[c.offset + g] : 0;
        }
        BARRIER();
        FOR_ITEMS (item, job, groups * LANES) {
            const int i = item % LANES, j = item / LANES;
            if (i < rows)
                batch->weights[weights_at(batch, number, left + j) + done + i] =
                    job.shared[i * PITCH + j];
        }
        BARRIER();
    }
}

/* A job has one band of the results of JOB_DUOS duos, which are of one class. */
KERNEL_CODE double *sums_of(struct job job, int duo, int member)
{
    return job.shared + (duo * DUO + member) * BAND_PITCH;
}

/* A block's groups are cut into STAGES. Note s of a duo is its number of sources in stage s. */
KERNEL_CODE double *note_of(struct job job, int duo, int note)
{
    return job.shared + JOB_DUOS * DUO * BAND_PITCH + note * JOB_DUOS + duo;
}

/* Drops the last sources for as long as they have only zeros from a stage's first group on. */
KERNEL_CODE void note_sources(const struct clique_batch *batch, struct job job, int first_duo,
                              int source_class, int stage_length)
{
    BARRIER();
    UNROLL_BY(1)
    FOR_ITEMS (item, job, STAGES * JOB_DUOS) {
        const int d = item % JOB_DUOS, stage = item / JOB_DUOS;
        const int g = batch->first_group + stage * stage_length;
        const struct duo duo = batch->duos[first_duo + d];
        const int part = duo.clique * batch->class_count;
        const int first = part_start(batch, part + source_class);
        int end = part_start(batch, part + source_class + 1);
        while (end > first && coupling_of(batch, duo, 0, end - 1).limit <= g &&
               coupling_of(batch, duo, 1, end - 1).limit <= g)
            end--;
        *note_of(job, d, stage) = end - first;
        if (stage == 0) {
            *note_of(job, d, FIRST_SOURCE) = first;
            *note_of(job, d, FIRST_WEIGHT) =
                weights_at(batch, first_duo + d, 0) + (first - part_start(batch, part)) * DUO;
        }
    }
    BARRIER();
}

/* What one duo multiplies in one group, from its first source on. */
struct duo_operands {
    const double *weights, *panel;
    int pitch, sources;
};

/* With the sums in registers. A run of fewer than RUN_HOPS repeats its last hop, and drops that. */
KERNEL_CODE void multiply_run(struct duo_operands in, const struct hop *hops, int count,
                              double *results, int left)
{
    const double *x[RUN_HOPS];
    double sums[RUN_HOPS][DUO] = {{0}};
    for (int h = 0; h < RUN_HOPS; h++)
        x[h] = in.panel + (int64_t)hops[h < count ? h : count - 1].source * in.pitch;
    UNROLL_BY(2)
    for (int q = 0; q < in.sources; q++)
        for (int h = 0; h < RUN_HOPS; h++)
            for (int p = 0; p < DUO; p++)
                sums[h][p] += in.weights[q * DUO + p] * x[h][q];
    for (int h = 0; h < RUN_HOPS; h++)
        for (int p = 0; p < DUO; p++)
            if (h < count)
                results[p * BAND_PITCH + hops[h].target - left] += hops[h].sign * sums[h][p];
}

/* The hops of one group that end in a band, whose first column is `left`. */
struct step {
    const struct hop *hops;
    int count, left;
    int group, stage;
};

KERNEL_CODE void multiply_step(const struct clique_batch *batch, struct job job, struct step step)
{
    const double *weights = batch->weights + weights_at(batch, 0, step.group);
    UNROLL_BY(1)
    FOR_ITEMS (item, job, (step.count + RUN_HOPS - 1) / RUN_HOPS * JOB_DUOS) {
        const int d = item % JOB_DUOS, done = item / JOB_DUOS * RUN_HOPS;
        const struct duo_operands in = {weights + (int)*note_of(job, d, FIRST_WEIGHT),
                                        batch->panel + (int)*note_of(job, d, FIRST_SOURCE),
                                        batch->member_count, (int)*note_of(job, d, step.stage)};
        if (in.sources > 0)
            multiply_run(in, step.hops + done, step.count - done, sums_of(job, d, 0), step.left);
    }
    BARRIER();
}

KERNEL_CODE void multiply_block(const struct clique_batch *batch, struct job job, int first_duo,
                                const struct hop_block *block, int band, int left)
{
    const int groups = (int)lesser(batch->groups, block->groups - batch->first_group);
    const int stage_length = (groups + STAGES - 1) / STAGES;
    const int64_t *start = block->start + band * block->pitch + batch->first_group;
    note_sources(batch, job, first_duo, block->source_class, stage_length);
    for (int g = 0, stage = -1; g < groups; g++) {
        if (g == (stage + 1) * stage_length && sum_of(note_of(job, 0, ++stage), JOB_DUOS, 1) == 0)
            break;
        const struct step step = {block->hops + start[g], (int)(start[g + 1] - start[g]), left, g,
                                  stage};
        if (step.count > 0)
            multiply_step(batch, job, step);
    }
}

/* Other cliques have the same targets, so the rows wait in the workspace for add_members. */
KERNEL_CODE void multiply_cliques_job(const struct multiply_cliques_arguments *a, struct job job)
{
    const struct clique_batch *batch = &a->batch;
    const int first_duo = (int)(job.index / batch->chunks) * JOB_DUOS;
    const int band = (int)(job.index % batch->chunks);
    const struct clique_class own = batch->classes[batch->duos[first_duo].class_index];
    if (band >= own.bands)
        return;
    const int left = (int)((int64_t)own.width * band / own.bands);
    const int columns = (int)((int64_t)own.width * (band + 1) / own.bands) - left;
    FOR_ITEMS (j, job, columns)
        for (int i = 0; i < JOB_DUOS * DUO; i++)
            job.shared[i * BAND_PITCH + j] = 0;
    for (int b = own.first_block; b < own.end_block; b++)
        if (batch->blocks[b].groups > batch->first_group)
            multiply_block(batch, job, first_duo, batch->blocks + b, band, left);
    BARRIER();
    UNROLL_BY(1)
    for (int d = 0; d < JOB_DUOS; d++) {
        const struct duo duo = batch->duos[first_duo + d];
        for (int p = 0; p < duo.size; p++)
            FOR_ITEMS (j, job, columns)
                batch->results[(int64_t)(duo.member + p) * batch->widest + left + j] =
                    sums_of(job, d, p)[j];
    }
}

/* Of element j of the results of a member, and of the later ones with its target in the batch. */
KERNEL_CODE double sum_of_chain(const struct clique_batch *batch, int64_t member, int64_t j)
{
    double sum = 0;
    while (member < batch->member_count) {
        const int32_t later = batch->members[member].later;
        sum += batch->results[member * batch->widest + j];
        member = later > 0 ? member + later : batch->member_count;
    }
    return sum;
}

/* A target's first member in the batch is its one writer. */
KERNEL_CODE void add_members_job(const struct add_members_arguments *a, struct job job)
{
    const struct clique_batch *batch = &a->batch;
    const struct duo duo = batch->duos[job.index / batch->chunks];
    const int64_t left = job.index % batch->chunks * SQUARE;
    const int64_t columns = lesser(SQUARE, batch->classes[duo.class_index].width - left);
    for (int m = duo.member; m < duo.member + duo.size; m++) {
        const struct clique_member member = batch->members[m];
        FOR_ITEMS (j, job, member.earlier == 0 || member.earlier > m ? columns : 0)
            rows_at(a->y, member.target)[left + j] += sum_of_chain(batch, m, left + j);
    }
}

#endif
