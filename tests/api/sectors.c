/* Symmetry sectors: how they are found, named, searched and reported. */
#include <math.h>

#include "support/roots.h"
#include "support/twin.h"

static selig_result *search(selig_context *context, selig_operator *op, selig_search mode,
                            int roots)
{
    selig_solver *solver = new_solver(context, SELIG_DAVIDSON, roots);
    MUST(selig_solver_set_search(solver, mode));
    return solve(op, solver);
}

static int sectors_of(const selig_result *result)
{
    return selig_result_summary(result)->sectors;
}

static const selig_sector *sector_of_root(const selig_result *result, int root)
{
    return selig_result_sector(result, selig_result_root(result, root)->sector);
}

static int count_outcome(const selig_result *result, selig_outcome outcome)
{
    int count = 0;
    for (int i = 0; i < sectors_of(result); i++)
        count += selig_result_sector(result, i)->outcome == outcome;
    return count;
}

/* The planted labels serve as irreps, counted from `first`: 0 for PySCF, 1 for Molpro. */
static selig_operator *labelled(selig_context *context, struct model model, struct space space,
                                int first)
{
    int *irreps = SCRATCH(int, model.orbitals);
    for (int p = 0; p < model.orbitals; p++)
        irreps[p] = model.labels[p] + first;
    selig_integrals *integrals = new_integrals(context, model, SELIG_PACKING_EIGHTFOLD);
    MUST(selig_integrals_set_irreps(integrals, irreps));
    return new_operator(integrals, new_basis(context, space));
}

static void planted_symmetries_are_found_without_labels(selig_context *context)
{
    const struct space space = space_full(6, 2, 1);
    for (int symmetries = 0; symmetries <= 3; symmetries++) {
        check_case("%d symmetries", symmetries);
        const struct model model = model_random_unrestricted(6, symmetries, 1);
        const selig_result *result =
            search(context, new_hamiltonian(context, model, space), SELIG_SEARCH_LOWEST, 3);
        check_lowest(result, twin_spectrum(model, space), 3);
        CHECK(sectors_of(result) == 1 << symmetries);
        for (int i = 0; i < sectors_of(result); i++) {
            const selig_sector *sector = selig_result_sector(result, i);
            CHECK(sector->irrep == -1 && sector->parity == 0);
            for (int other = 0; other < i; other++)
                CHECK(sector->label != selig_result_sector(result, other)->label);
        }
    }
}

static void exchange_needs_equal_strings_and_restricted_integrals(selig_context *context)
{
    const struct list list = list_random(5, 2, 7, 1);
    const struct model restricted = model_random(5, 0, 2);
    const struct {
        struct model model;
        struct list beta;
        int sectors;
    } cases[] = {{restricted, list, 2},
                 {restricted, list_shuffled(list, 2), 2},
                 {restricted, {6, list.strings}, 1},
                 {model_random_unrestricted(5, 0, 2), list, 1}};
    for (int i = 0; i < COUNT(cases); i++) {
        check_case("case %d", i);
        const struct space space = {5, list, cases[i].beta};
        const selig_result *result = search(
            context, new_hamiltonian(context, cases[i].model, space), SELIG_SEARCH_LOWEST, 4);
        check_lowest(result, twin_spectrum(cases[i].model, space), 4);
        CHECK(sectors_of(result) == cases[i].sectors);
        for (int k = 0; k < 4; k++) {
            const double *x = root_amplitudes(result, k);
            const double parity =
                cases[i].sectors > 1 ? matrix_expectation(twin_exchange(space), x) : 0;
            CHECK_CLOSE(sector_of_root(result, k)->parity, parity, 1e-10);
        }
    }
}

static void each_sector_reports_its_size_outcome_and_margin(selig_context *context)
{
    const struct model model = model_random(5, 2, 3);
    const struct space space = space_full(5, 2, 2);
    const struct spectrum exact = twin_spectrum(model, space);
    const struct matrix labels = twin_labels(model, space);
    const struct matrix conserved = matrix_sum(labels, 0.25, twin_exchange(space));
    selig_operator *op = labelled(context, model, space, 0);
    for (selig_search mode = SELIG_SEARCH_LOWEST; mode <= SELIG_SEARCH_ALL; mode++) {
        const selig_result *result = search(context, op, mode, 2);
        check_lowest(result, exact, 2);
        CHECK(sectors_of(result) == 8);
        int64_t products = 0;
        for (int i = 0; i < sectors_of(result); i++) {
            check_case("search %d, sector %d", mode, i);
            const selig_sector *sector = selig_result_sector(result, i);
            const struct spectrum own =
                spectrum_where(exact.matrix, conserved, sector->irrep + 0.25 * sector->parity);
            products += sector->products;
            CHECK(sector->dimension == own.count);
            CHECK_CLOSE(sector->margin, sector->lowest - exact.values[1], 1e-10);
            if (mode == SELIG_SEARCH_LOWEST && sector->outcome == SELIG_SECTOR_DROPPED) {
                CHECK(sector->lowest > own.values[0] - 1e-10);
                CHECK(sector->margin > sector->residual);
            } else {
                CHECK(sector->outcome == SELIG_SECTOR_CONVERGED);
                CHECK_CLOSE(sector->lowest, own.values[0], 1e-10);
                CHECK(sector->residual <= TOLERANCE);
            }
        }
        CHECK(products == products_of(result));
        for (int k = 0; k < 2; k++) {
            CHECK(sector_of_root(result, k)->outcome == SELIG_SECTOR_CONVERGED);
            CHECK_CLOSE(sector_of_root(result, k)->irrep,
                        matrix_expectation(labels, root_amplitudes(result, k)), 1e-10);
        }
    }
}

static void narrower_searches_take_fewer_products(selig_context *context)
{
    const struct model model = model_random(7, 1, 4);
    const struct space space = space_full(7, 2, 2);
    selig_operator *op = new_hamiltonian(context, model, space);
    const selig_result *all = search(context, op, SELIG_SEARCH_ALL, 1);
    const selig_result *lowest = search(context, op, SELIG_SEARCH_LOWEST, 1);
    const selig_result *reference = search(context, op, SELIG_SEARCH_REFERENCE, 1);
    CHECK(count_outcome(all, SELIG_SECTOR_CONVERGED) == 4);
    CHECK(count_outcome(lowest, SELIG_SECTOR_DROPPED) > 0);
    CHECK(count_outcome(reference, SELIG_SECTOR_EXCLUDED) == 3);
    CHECK(products_of(reference) < products_of(lowest));
    CHECK(products_of(lowest) < products_of(all));
    CHECK_CLOSE(selig_result_root(lowest, 0)->energy, selig_result_root(all, 0)->energy, 1e-10);
    CHECK_CLOSE(selig_result_root(reference, 0)->energy, selig_result_root(all, 0)->energy, 1e-10);
}

static void the_reference_search_stays_with_the_lowest_determinant(selig_context *context)
{
    const struct model model = model_fragments(3, 2.5);
    const struct space space = space_full(7, 2, 1);
    const struct matrix h = twin_hamiltonian(model, space), labels = twin_labels(model, space);
    const int reference = matrix_lowest_diagonal(h);
    const struct spectrum own = spectrum_where(h, labels, AT(labels, reference, reference));
    CHECK(own.values[0] > spectrum_of(h).values[0] + 0.1);

    const selig_result *result =
        search(context, new_hamiltonian(context, model, space), SELIG_SEARCH_REFERENCE, 1);
    CHECK(selig_result_summary(result)->stop == SELIG_STOP_CONVERGED);
    check_residuals(result, h, TOLERANCE);
    CHECK_CLOSE(matrix_expectation(labels, root_amplitudes(result, 0)),
                AT(labels, reference, reference), 1e-12);
    if (CHECK(sectors_of(result) == 2)) {
        const selig_sector *other =
            selig_result_sector(result, 1 - selig_result_root(result, 0)->sector);
        CHECK(other->outcome == SELIG_SECTOR_EXCLUDED);
        CHECK(isnan(other->lowest) && other->products == 0);
    }
}

/* Most rows are ruled out by a bound. Where the diagonals cancel, any row may hold the lowest. */
static void the_lowest_determinant_is_found_in_any_row(selig_context *context)
{
    for (int seed = 1; seed <= 16; seed++) {
        check_case("seed %d", seed);
        const int mark = scratch_mark();
        const struct model model =
            model_sum(model_random(7, 2, seed), -1, model_random(7, 2, seed + 100));
        const struct space space = {7, list_random(7, 3, 12, seed),
                                    list_random(7, 3, 12, seed + seed % 2)};
        const struct matrix labels = twin_labels(model, space);
        const int reference = matrix_lowest_diagonal(twin_hamiltonian(model, space));
        const selig_result *result =
            search(context, new_hamiltonian(context, model, space), SELIG_SEARCH_REFERENCE, 1);
        CHECK_CLOSE(matrix_expectation(labels, root_amplitudes(result, 0)),
                    AT(labels, reference, reference), 1e-12);
        scratch_release(mark);
    }
}

/* Hund's coupling makes the lowest determinant open-shell, and the triplet the ground state. */
static void an_open_shell_reference_searches_both_parities(selig_context *context)
{
    const struct model model = model_high_spin(4);
    const struct space space = space_full(4, 1, 1);
    const selig_result *result =
        search(context, new_hamiltonian(context, model, space), SELIG_SEARCH_REFERENCE, 1);
    check_lowest(result, twin_spectrum(model, space), 1);
    CHECK(sector_of_root(result, 0)->parity == -1);
    CHECK(count_outcome(result, SELIG_SECTOR_EXCLUDED) == 0);
}

static void an_irrep_restricts_the_search_in_either_numbering(selig_context *context)
{
    const struct model model = model_random(6, 2, 5);
    const struct space space = space_full(6, 2, 1);
    const struct matrix h = twin_hamiltonian(model, space), labels = twin_labels(model, space);
    for (int first = 0; first < 2; first++) {
        selig_operator *op = labelled(context, model, space, first);
        for (int label = 0; label < 4; label++) {
            check_case("irrep %d, counted from %d", label + first, first);
            selig_solver *solver = new_solver(context, SELIG_DAVIDSON, 2);
            MUST(selig_solver_set_irrep(solver, label + first));
            const selig_result *result = solve(op, solver);
            check_lowest(result, spectrum_where(h, labels, label), 2);
            CHECK(sector_of_root(result, 1)->irrep == label + first);
            CHECK(count_outcome(result, SELIG_SECTOR_EXCLUDED) == 3);
        }
    }
}

static void labels_of_a_subgroup_cover_several_sectors(selig_context *context)
{
    struct model model = model_random(6, 2, 6);
    for (int p = 0; p < model.orbitals; p++)
        model.labels[p] &= 1;
    const struct space space = space_full(6, 2, 1);
    selig_solver *solver = new_solver(context, SELIG_DAVIDSON, 4);
    MUST(selig_solver_set_irrep(solver, 2));
    const selig_result *result = solve(labelled(context, model, space, 1), solver);
    check_lowest(result,
                 spectrum_where(twin_hamiltonian(model, space), twin_labels(model, space), 1), 4);
    CHECK(count_outcome(result, SELIG_SECTOR_EXCLUDED) == 2);
}

static void wrong_labels_name_no_sector_and_change_no_energy(selig_context *context)
{
    struct model model = model_random(5, 1, 7);
    const struct space space = space_full(5, 2, 1);
    selig_solver *solver = new_solver(context, SELIG_DAVIDSON, 1);
    selig_result *refused = NULL;
    MUST(selig_solver_set_irrep(solver, 3));
    CHECK_INVALID(selig_solve(labelled(context, model, space, 1), solver, &refused), "irrep");
    MUST(selig_solver_set_irrep(solver, 1));
    CHECK_INVALID(selig_solve(new_hamiltonian(context, model, space), solver, &refused), "irrep");
    CHECK_INVALID(selig_solve(labelled(context, model, space, -2), solver, &refused), "irrep");

    model.labels[2] ^= 1;
    selig_operator *op = labelled(context, model, space, 1);
    CHECK_INVALID(selig_solve(op, solver, &refused), "irrep");
    MUST(selig_solver_set_irrep(solver, -1));
    const selig_result *result = solve(op, solver);
    check_lowest(result, twin_spectrum(model, space), 1);
    CHECK(sectors_of(result) == 2 && sector_of_root(result, 0)->irrep == -1);
}

static void the_threshold_decides_which_integrals_break_a_symmetry(selig_context *context)
{
    const struct space space = space_full(5, 2, 2);
    const int n = space_dimension(space);
    const double *x = vector_random(n, 1);
    const struct model pure = model_random(5, 1, 8), broken = model_random(5, 1, 8);
    model_set_two_body(&broken, 0, 0, 0, 0, 1, 1e-5);
    selig_operator *op = new_hamiltonian(context, broken, space);
    const struct {
        double threshold;
        struct model model;
        int sectors;
    } cases[] = {{1e-10, broken, 2}, {1e-5, pure, 4}, {0.9e-5, broken, 2}, {-1, broken, 1}};
    const int *warnings = count_warnings(context);
    for (int i = 0; i < COUNT(cases); i++) {
        check_case("threshold %g", cases[i].threshold);
        MUST(selig_operator_set_symmetry_threshold(op, cases[i].threshold));
        const struct spectrum exact = twin_spectrum(cases[i].model, space);
        CHECK_CLOSE(vector_distance(n, apply(op, n, x), matrix_apply(exact.matrix, x)), 0, 1e-12);
        const selig_result *result = search(context, op, SELIG_SEARCH_LOWEST, 1);
        check_lowest(result, exact, 1);
        CHECK(sectors_of(result) == cases[i].sectors);
    }

    CHECK(*warnings == (world_rank() == 0)); /* of the one case that changed H */

    check_case("rounding noise under the default threshold");
    model_set_two_body(&broken, 0, 0, 0, 0, 1, 1e-11);
    op = new_hamiltonian(context, broken, space);
    CHECK(sectors_of(search(context, op, SELIG_SEARCH_REFERENCE, 1)) == 4);
}

int main(int argc, char **argv)
{
    const struct test tests[] = {
        TEST(planted_symmetries_are_found_without_labels),
        TEST(exchange_needs_equal_strings_and_restricted_integrals),
        TEST(each_sector_reports_its_size_outcome_and_margin),
        TEST(narrower_searches_take_fewer_products),
        TEST(the_reference_search_stays_with_the_lowest_determinant),
        TEST(the_lowest_determinant_is_found_in_any_row),
        TEST(an_open_shell_reference_searches_both_parities),
        TEST(an_irrep_restricts_the_search_in_either_numbering),
        TEST(labels_of_a_subgroup_cover_several_sectors),
        TEST(wrong_labels_name_no_sector_and_change_no_energy),
        TEST(the_threshold_decides_which_integrals_break_a_symmetry),
    };
    return run_tests(argc, argv, tests, COUNT(tests));
}
