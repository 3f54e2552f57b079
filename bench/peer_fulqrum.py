"""Fulqrum, which builds the operator, with PRIMME as its eigensolver."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import fulqrum
import numpy as np
import primme
from scipy.sparse import diags_array
from scipy.sparse.linalg import LinearOperator

from cases import TOLERANCE, read_lines, read_strings
from peer_pyscf import Problem  # which also imports what Fulqrum would on the clock
from stopwatch import Stopwatch

if TYPE_CHECKING:
    from stand_in import StandIn, Vector

BELOW = 0.2  # about the correlation energy, which keeps the preconditioner definite

STORAGES: dict[str, Callable[[Any], Any]] = {
    "stored": lambda projected: projected.to_csr_linearoperator_fast(),
    "stored in two passes": lambda projected: projected.to_csr_linearoperator(),
    "matrix-free": lambda projected: projected,
}


def lowest(matrix: Any, diagonal: "Vector", method: str, precondition: bool = True) -> float:
    start = np.eye(len(diagonal), 1, -int(diagonal.argmin()))
    inverse = diags_array(1 / (diagonal - diagonal.min() + BELOW)) if precondition else None
    # With a norm of 1, PRIMME's tolerance bounds the residual itself.
    keywords = {"tol": TOLERANCE, "aNorm": 1.0, "method": method, "OPinv": inverse}
    keywords["initBasisMode"] = "primme_init_user"  # or it spends products on a Krylov start
    return float(primme.eigsh(matrix, 1, which="SA", v0=start, **keywords)[0][0])


def lowest_in_fewest_products(product: Callable[["Vector"], "Vector"], diagonal: "Vector") -> float:
    matrix = LinearOperator((len(diagonal),) * 2, product, dtype=float)
    return lowest(matrix, diagonal, "PRIMME_DEFAULT_MIN_MATVECS")


def project_molecule(dump: str, *strings: list[str]) -> Any:
    operator = fulqrum.FermionicOperator.from_fcidump(dump).extended_jw_transformation()
    return fulqrum.SubspaceHamiltonian(operator, fulqrum.Subspace(list(strings)))


def solve_product(watch: Stopwatch, dump: str, strings: str, storage: str) -> None:
    lines = read_strings(strings)
    projected = project_molecule(dump, lines, lines)
    product = watch.timed(STORAGES[storage](projected).matvec)
    watch.stop(lowest_in_fewest_products(product, projected.diagonal_vector().real))


def rehearse(stand_in: "StandIn", dump: str, strings: str) -> dict[str, float]:
    energy = lowest_in_fewest_products(stand_in.apply, Problem(dump, strings).diagonal())
    products = stand_in.products
    return {"energy": energy, "products": products, "nonzeros": stand_in.estimate_nonzeros()}


def solve_list(watch: Stopwatch, dump: str, determinants: str, storage: str) -> None:
    lines = [line[::2] + line[1::2] for line in read_lines(determinants)]
    projected = project_molecule(dump, lines)
    matrix = STORAGES[storage](projected)
    watch.stop(lowest(matrix, projected.diagonal_vector().real, "PRIMME_DYNAMIC"))


def solve_ring(watch: Stopwatch, basis: str, storage: str) -> None:
    lines = read_lines(basis)
    sites = len(lines[0])
    # Ladder operators spare it the elements of XX and YY that cancel.
    parts = ("+-", 0.5), ("-+", 0.5), ("ZZ", 0.25)
    bonds = [sorted((site, (site + 1) % sites)) for site in range(sites)]
    terms = [(name, bond, weight) for bond in bonds for name, weight in parts]
    operator = fulqrum.QubitOperator(sites, terms)
    projected = fulqrum.SubspaceHamiltonian(operator, fulqrum.Subspace([lines]))
    matrix, diagonal = STORAGES[storage](projected), projected.diagonal_vector().real
    watch.stop(lowest(matrix, diagonal, "PRIMME_DYNAMIC", precondition=False))
