/* Each allocation of every job fails in turn, on one rank. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "api/call.h"
#include "faults/sweep.h"

static atomic_long countdown = -1; /* allocations before one fails; negative for never */
static atomic_long outstanding;

static bool fails_now(void)
{
    return countdown >= 0 && countdown-- == 0;
}

static void *counted(void *memory)
{
    outstanding += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes), *__wrap_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_malloc(size_t bytes)
{
    return fails_now() ? NULL : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails_now() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (!memory)
        return __wrap_malloc(bytes);
    return fails_now() ? NULL : __real_realloc(memory, bytes);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    const int error = fails_now() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    outstanding += !error;
    return error;
}

void __wrap_free(void *memory)
{
    outstanding -= memory != NULL;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void arm(long turn)
{
    countdown = turn;
}

static bool disarm(void)
{
    return atomic_exchange(&countdown, -1) < 0;
}

static int64_t held(void)
{
    return outstanding;
}

static const struct fault fault = {0, {SELIG_ERROR_MEMORY, SELIG_ERROR_BACKEND}, arm, disarm, held};

static void on_the_first_rank(selig_context *context)
{
    const struct inputs inputs = inputs_create(context);
    sweep_jobs(&inputs, &fault, 0);
}

static void on_the_last_rank(selig_context *context)
{
    const struct inputs inputs = inputs_create(context);
    sweep_jobs(&inputs, &fault, world_size() - 1);
}

static void while_tables_are_shared(selig_context *context)
{
    context->team.shared_bytes.least = 1;
    const struct inputs inputs = inputs_create(context);
    struct fault in_tables = fault;
    in_tables.traits = BUILDS_TABLES;
    for (int victim = 0; victim < 2; victim++)
        sweep_jobs(&inputs, &in_tables, victim);
}

int main(int argc, char **argv)
{
    const struct test tests[] = {TEST(on_the_first_rank), TEST(on_the_last_rank),
                                 TEST(while_tables_are_shared)};
    return run_tests(argc, argv, tests, COUNT(tests));
}
