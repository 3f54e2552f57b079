#include "parallel/ghosts.h"

#include "support/sort.h"

static int64_t row_width(const struct partition *partition, int64_t row)
{
    return partition->width[partition_block_of(partition, (int32_t)row)];
}

/* Places the wanted rows, and lists the remote ones by owner in `requests` and its spans. */
static selig_status list_requests(struct arena *scratch, const struct partition *partition,
                                  const bool *wanted, int64_t *offset, struct ghosts *ghosts,
                                  struct exchange *asking, int64_t **requests)
{
    const int32_t rows = partition->first_row[partition->blocks];
    struct keyed *by_owner;
    ALLOCATE(scratch, by_owner, rows);
    int64_t count = 0;
    for (int32_t row = 0; row < rows; row++) {
        if (!wanted[row])
            continue;
        offset[row] = partition_offset_of(partition, row);
        if (offset[row] < 0)
            by_owner[count++] = (struct keyed){partition_owner_of(partition, row), row};
    }
    TRY(sort_keyed(scratch->report, by_owner, count));

    ALLOCATE(scratch, *requests, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = by_owner[i].value, width = row_width(partition, row);
        struct range *asked = &asking->sent[by_owner[i].key];
        struct range *fetched = &ghosts->exchange.received[by_owner[i].key];
        if (asked->count++ == 0) {
            asked->first = i;
            fetched->first = ghosts->ghost_length;
        }
        (*requests)[i] = row;
        offset[row] = ~ghosts->ghost_length;
        fetched->count += width;
        ghosts->ghost_length += width;
    }
    return SELIG_OK;
}

/* Tells the owners; gives the rows asked of this rank, with each peer's start in `first_lent`. */
static selig_status swap_requests(struct arena *scratch, const struct runtime *runtime,
                                  struct exchange *asking, const int64_t *requests,
                                  int64_t *first_lent, int64_t **lent_rows)
{
    struct team *team = runtime->team;
    int64_t *counts;
    ALLOCATE(scratch, counts, team->size);
    for (int peer = 0; peer < team->size; peer++)
        counts[peer] = asking->sent[peer].count;
    TRY(team_swap_counts(team, counts, first_lent + 1));
    counts_to_offsets(first_lent, team->size);
    for (int peer = 0; peer < team->size; peer++)
        asking->received[peer] =
            (struct range){first_lent[peer], first_lent[peer + 1] - first_lent[peer]};
    TRY(exchange_commit(scratch, team, asking));
    ALLOCATE(scratch, *lent_rows, first_lent[team->size]);
    return exchange_on_host(runtime, asking, requests, *lent_rows);
}

/* A row's first borrower is in the first wave, its second in the second, and so on. */
static selig_status sort_into_waves(struct arena *arena, const struct runtime *runtime,
                                    const struct patch *by_peer, int64_t count,
                                    struct ghosts *ghosts)
{
    SCOPED_ARENA(scratch, arena->report);
    struct keyed *sorted;
    ALLOCATE(&scratch, sorted, count);
    for (int64_t i = 0; i < count; i++)
        sorted[i] = (struct keyed){by_peer[i].source, i};
    TRY(sort_keyed(arena->report, sorted, count));
    for (int64_t i = 0; i < count; i++) {
        const bool again =
            i > 0 && by_peer[sorted[i].value].source == by_peer[sorted[i - 1].value].source;
        sorted[i].key = again ? sorted[i - 1].key + 1 : 0;
    }
    TRY(sort_keyed(arena->report, sorted, count));

    struct patch *lent;
    ghosts->waves = count > 0 ? (int64_t)sorted[count - 1].key + 1 : 0;
    ALLOCATE(arena, lent, count);
    ALLOCATE(arena, ghosts->wave_start, ghosts->waves + 1);
    for (int64_t i = 0; i < count; i++) {
        lent[i] = by_peer[sorted[i].value];
        ghosts->wave_start[sorted[i].key + 1] = i + 1;
    }
    return patches_share(arena, runtime, lent, count, &ghosts->lent);
}

selig_status ghosts_create(struct arena *arena, const struct runtime *runtime,
                           const struct partition *partition, const bool *wanted, int64_t *offset,
                           struct ghosts *ghosts)
{
    const struct team *team = runtime->team;
    *ghosts = (struct ghosts){0};
    TRY(exchange_create(arena, team, &ghosts->exchange));

    SCOPED_ARENA(scratch, arena->report);
    struct exchange asking;
    int64_t *requests, *first_lent, *lent_rows;
    ALLOCATE(&scratch, first_lent, team->size + 1);
    TRY(exchange_create(&scratch, team, &asking));
    TRY(list_requests(&scratch, partition, wanted, offset, ghosts, &asking, &requests));
    TRY(swap_requests(&scratch, runtime, &asking, requests, first_lent, &lent_rows));

    struct patch *lent;
    ALLOCATE(&scratch, lent, first_lent[team->size]);
    for (int peer = 0; peer < team->size; peer++) {
        const int64_t first = ghosts->lent_length;
        for (int64_t i = first_lent[peer]; i < first_lent[peer + 1]; i++) {
            lent[i] = patch_of_run(partition_offset_of(partition, (int32_t)lent_rows[i]),
                                   ghosts->lent_length, row_width(partition, lent_rows[i]), 1);
            ghosts->lent_length += lent[i].columns;
        }
        ghosts->exchange.sent[peer] = (struct range){first, ghosts->lent_length - first};
    }
    TRY(exchange_commit_on_backend(arena, runtime, &ghosts->exchange));
    return sort_into_waves(arena, runtime, lent, first_lent[team->size], ghosts);
}

selig_status ghosts_start_fetch(const struct runtime *runtime, struct ghosts *ghosts,
                                struct rows rows, double *lent)
{
    patches_copy(runtime, ghosts->lent, COPY_SET, 1, rows.own, lent);
    return exchange_start(runtime, &ghosts->exchange, FORWARD, lent, rows.ghost);
}

selig_status ghosts_start_return(const struct runtime *runtime, struct ghosts *ghosts,
                                 const double *ghost, double *lent)
{
    return exchange_start(runtime, &ghosts->exchange, BACKWARD, ghost, lent);
}

selig_status ghosts_finish_return(const struct runtime *runtime, struct ghosts *ghosts,
                                  const double *lent, double *own)
{
    TRY(exchange_finish(runtime, &ghosts->exchange));
    for (const int64_t *first = ghosts->wave_start; first < ghosts->wave_start + ghosts->waves;
         first++)
        patches_copy(runtime, (struct patches){ghosts->lent.items + first[0], first[1] - first[0]},
                     COPY_ADD | COPY_REVERSE, 1, lent, own);
    return SELIG_OK;
}

selig_status ghosts_fetch(struct arena *arena, const struct runtime *runtime, struct ghosts *ghosts,
                          struct rows *rows)
{
    SCOPED_ARENA(scratch, arena->report);
    double *lent;
    TRY(device_allocate(arena, runtime, ghosts->ghost_length, &rows->ghost));
    TRY(device_allocate(&scratch, runtime, ghosts->lent_length, &lent));
    TRY(team_agree(runtime->team));
    TRY(ghosts_start_fetch(runtime, ghosts, *rows, lent));
    return exchange_finish(runtime, &ghosts->exchange);
}
