/* A stable radix sort. Sorting by each word in turn, lowest first, orders keys of any width. */
#ifndef SELIG_SUPPORT_SORT_H
#define SELIG_SUPPORT_SORT_H

#include "support/arena.h"

struct keyed {
    uint64_t key;
    int64_t value;
};

selig_status sort_keyed(struct report *report, struct keyed *items, int64_t count);

/* The same result, on several threads. */
selig_status sort_keyed_on_threads(struct report *report, int threads, struct keyed *items,
                                   int64_t count);

/* How many of the threads are worth waking for so many items. */
int sort_threads(int threads, int64_t count);

#endif
