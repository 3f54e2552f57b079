/* Deals out the cliques and turns this rank's into bundles. */
#include "hamiltonian/links.h"

#include <math.h>

#include "hamiltonian/dense_cliques.h"
#include "support/sort.h"

enum {
    MAX_ROUNDS = 64
};

/* The fewest rounds that each fetch about a rank's own share of rows, or too little to matter. */
struct link_traffic link_traffic_estimate(const struct runtime *runtime,
                                          const struct partition *source, double joined)
{
    const double ranks = source->ranks;
    double elements = 0;
    for (int b = 0; b < source->blocks; b++)
        elements += (double)partition_height(source, b) * source->width[b];
    const double budget = fmax(elements / ranks, (double)runtime->ghost_floor);
    for (int rounds = 1;; rounds++) {
        const double fetched =
            elements * (1 - 1 / ranks) * (1 - pow(1 - 1 / (ranks * rounds), joined));
        if (rounds == MAX_ROUNDS || fetched <= budget)
            return (struct link_traffic){rounds, fetched};
    }
}

static int count_rounds(const struct runtime *runtime, const struct links_recipe *recipe)
{
    const struct string_set *set = recipe->order->set;
    const double joined = (double)set->singles.start[set->singles.count] / set->count;
    return link_traffic_estimate(runtime, recipe->source, joined).rounds;
}

/* Deals back and forth, largest first, which evens out both the work and the rows to fetch. */
static selig_status deal_cliques(struct arena *scratch, const struct cliques *cliques,
                                 int64_t hands, int32_t **hand_of)
{
    struct keyed *by_size;
    ALLOCATE(scratch, by_size, cliques->count);
    ALLOCATE(scratch, *hand_of, cliques->count);
    for (int64_t c = 0; c < cliques->count; c++)
        by_size[c] = (struct keyed){cliques->start[c + 1] - cliques->start[c], c};
    TRY(sort_keyed(scratch->report, by_size, cliques->count));
    for (int64_t i = 0; i < cliques->count; i++) {
        const int64_t turn = i % (2 * hands);
        (*hand_of)[by_size[cliques->count - 1 - i].value] =
            (int32_t)(turn < hands ? turn : 2 * hands - 1 - turn);
    }
    return SELIG_OK;
}

/* A link waiting to be sorted: its kind as the key, and its two rows and sign as the value. */
static struct keyed encode(struct link_kind kind, int32_t target, int32_t source, int sign)
{
    return (struct keyed){(uint64_t)(kind.target_class * MAX_CLASSES + kind.source_class) << 32 |
                              (uint32_t)kind.slot,
                          (int64_t)target << 32 | (int64_t)source << 1 | (sign < 0)};
}

static struct link_kind decode_kind(struct keyed item)
{
    const int classes = (int)(item.key >> 32);
    return (struct link_kind){classes / MAX_CLASSES, classes % MAX_CLASSES,
                              (int32_t)(item.key & INT32_MAX)};
}

/* With row numbers where the offsets will be. */
static struct link decode_link(struct keyed item)
{
    const int32_t target = (int32_t)(item.value >> 32);
    return (struct link){target, item.value >> 1 & INT32_MAX, target, item.value & 1 ? -1 : 1, 0,
                         0};
}

struct hand {
    const int32_t *hand_of;
    int32_t number;
    bool takes_numbers; /* of the rows that this rank owns */
    int least_dense;    /* the size from which cliques are taken whole */
};

static bool takes_whole(struct hand hand, const struct cliques *cliques, int64_t clique)
{
    return cliques->start[clique + 1] - cliques->start[clique] >= hand.least_dense;
}

/* Counts the links that end in a row and, unless `items` is NULL, writes them. */
static int64_t list_links(const struct links_recipe *recipe, struct hand hand, int32_t row,
                          struct keyed *items)
{
    const struct string_order *order = recipe->order;
    const struct string_set *set = order->set;
    const struct cliques *cliques = &set->singles;
    const int32_t target = order->string_at[row];
    struct link_kind kind = {order->class_of[target], order->class_of[target], 0};
    int64_t count = 0;
    if (hand.takes_numbers && partition_offset_of(recipe->target, row) >= 0)
        for (; count < set->electrons; count++) {
            const int p = string_occupied(set, target)[count];
            kind.slot = pairs_slot(recipe->pairs, p, p);
            if (items)
                items[count] = encode(kind, row, row, 1);
        }
    for (int64_t j = cliques->string_start[target]; j < cliques->string_start[target + 1]; j++) {
        const int64_t clique = cliques->joined[j];
        if (hand.hand_of[clique] != hand.number || takes_whole(hand, cliques, clique))
            continue;
        for (int64_t m = cliques->start[clique]; m < cliques->start[clique + 1]; m++) {
            const int32_t source = cliques->members[m];
            if (source != target && items) {
                const struct excitation move = string_excitation(set, target, source);
                kind.source_class = order->class_of[source];
                kind.slot = pairs_slot(recipe->pairs, move.to[0], move.from[0]);
                kind.slot -= recipe->merge_directions ? kind.slot % 2 : 0;
                items[count] = encode(kind, row, order->position_of[source], move.sign);
            }
            count += source != target;
        }
    }
    return count;
}

/* A hand's links by kind, and within a kind by target row. */
static selig_status sort_links(struct arena *scratch, const struct links_recipe *recipe,
                               struct hand hand, struct keyed **items, int64_t *count)
{
    const int32_t rows = recipe->order->set->count;
    *count = 0;
    for (int32_t row = 0; row < rows; row++)
        *count += list_links(recipe, hand, row, NULL);
    ALLOCATE(scratch, *items, *count);
    struct keyed *next = *items;
    for (int32_t row = 0; row < rows; row++)
        next += list_links(recipe, hand, row, next);
    return sort_keyed(scratch->report, *items, *count);
}

static selig_status list_dense(struct arena *arena, const struct runtime *runtime,
                               const struct links_recipe *recipe, struct hand hand,
                               struct clique_product *product, struct clique_member **members)
{
    const struct cliques *cliques = &recipe->order->set->singles;
    SCOPED_ARENA(scratch, arena->report);
    int64_t *chosen, count = 0;
    ALLOCATE(&scratch, chosen, cliques->count);
    for (int64_t c = 0; c < cliques->count; c++)
        if (hand.hand_of[c] == hand.number && takes_whole(hand, cliques, c))
            chosen[count++] = c;
    *product = recipe->cliques;
    return dense_cliques_list(arena, recipe->order, chosen, count,
                              MAX(runtime->backend->clique_lanes, 1), product, members);
}

static selig_status round_create(struct arena *arena, const struct runtime *runtime,
                                 const struct links_recipe *recipe, struct hand hand,
                                 struct link_round *round)
{
    SCOPED_ARENA(scratch, arena->report);
    struct keyed *items;
    int64_t count, kinds = 0;
    TRY(sort_links(&scratch, recipe, hand, &items, &count));
    for (int64_t i = 0; i < count; i++)
        kinds += i == 0 || items[i].key != items[i - 1].key;

    const int32_t rows = recipe->order->set->count;
    struct bundle *bundles;
    struct link *links;
    bool *is_source, *is_target;
    ALLOCATE(arena, bundles, kinds);
    ALLOCATE(arena, links, count);
    ALLOCATE(&scratch, is_source, rows);
    ALLOCATE(&scratch, is_target, rows);
    int64_t kept_bundles = 0, kept = 0;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        if (!recipe->complete(recipe->user, decode_kind(items[first]), &bundles[kept_bundles]))
            continue;
        bundles[kept_bundles++].link_count = (int32_t)(end - first);
        for (int64_t i = first; i < end; i++, kept++) {
            links[kept] = decode_link(items[i]);
            is_source[links[kept].source] = is_target[links[kept].target] = true;
        }
    }

    struct clique_product *cliques = &round->cliques;
    struct clique_member *members;
    TRY(list_dense(arena, runtime, recipe, hand, cliques, &members));
    const int64_t parts = cliques->count * cliques->classes,
                  member_count = cliques->host_start[parts];
    bool is_reached[MAX_CLASSES] = {false};
    for (int32_t b = 0; b < cliques->block_count; b++)
        is_reached[cliques->blocks[b].target_class] = true;
    for (const struct clique_member *m = members; m < members + member_count; m++) {
        is_source[m->source] = true;
        is_target[m->target] |= is_reached[order_class_at(recipe->order, (int32_t)m->target)];
    }

    TRY(ghosts_create(arena, runtime, recipe->source, is_source, &round->sources));
    TRY(ghosts_create(arena, runtime, recipe->target, is_target, &round->targets));
    for (struct link *link = links; link < links + kept; link++) {
        link->source = round->sources.offset[link->source];
        link->target = round->targets.offset[link->target];
    }
    for (struct clique_member *m = members; m < members + member_count; m++) {
        m->source = round->sources.offset[m->source];
        m->target = round->targets.offset[m->target];
    }
    SHARE(arena, runtime, cliques->start, cliques->host_start, parts + 1);
    SHARE(arena, runtime, cliques->members, members, member_count);
    int64_t *last;
    ALLOCATE(&scratch, last, rows);
    links_chain(links, kept, last);
    const struct link *shared;
    SHARE(arena, runtime, shared, links, kept);
    for (int64_t b = 0; b < kept_bundles; shared += bundles[b++].link_count)
        bundles[b].links = shared;
    round->bundles = (struct bundles){bundles, kept_bundles, rows};
    return SELIG_OK;
}

selig_status link_plan_create(struct arena *arena, const struct runtime *runtime,
                              const struct links_recipe *recipe, struct link_plan *plan)
{
    const struct team *team = runtime->team;
    *plan = (struct link_plan){.round_count = count_rounds(runtime, recipe)};
    ALLOCATE(arena, plan->rounds, plan->round_count);
    SCOPED_ARENA(scratch, arena->report);
    int32_t *hand_of;
    TRY(deal_cliques(&scratch, &recipe->order->set->singles,
                     (int64_t)team->size * plan->round_count, &hand_of));
    const int least_dense = recipe->cliques.block_count > 0
                                ? dense_cliques_least_size(recipe->order->classes)
                                : INT32_MAX;
    for (int r = 0; r < plan->round_count; r++) {
        struct link_round *round = &plan->rounds[r];
        const struct hand hand = {hand_of, r * team->size + team->rank,
                                  recipe->with_numbers && r == 0, least_dense};
        TRY(round_create(arena, runtime, recipe, hand, round));
        for (int side = 0; side < 2; side++) {
            const struct ghosts *ghosts = side ? &round->sources : &round->targets;
            plan->lent_length = MAX(plan->lent_length, ghosts->lent_length);
            plan->ghost_length = MAX(plan->ghost_length, ghosts->ghost_length);
        }
    }
    return SELIG_OK;
}
