"""PyCI, on a determinant list."""

import numpy as np
import pyci

from cases import TOLERANCE, read_lines
from stopwatch import Stopwatch


def solve_list(watch: Stopwatch, dump: str, determinants: str) -> None:
    lines = read_lines(determinants)
    hamiltonian = pyci.secondquant_op(dump)
    if hamiltonian.nbasis > 64:
        raise SystemExit("this script packs at most 64 orbitals for PyCI")
    words = [[[int(line[1::2], 2)], [int(line[::2], 2)]] for line in lines]
    electrons = lines[0][1::2].count("1"), lines[0][::2].count("1")
    basis = pyci.fullci_wfn(hamiltonian.nbasis, *electrons, np.array(words, dtype=np.uint64))
    matrix = pyci.sparse_op(hamiltonian, basis, symmetric=True)
    diagonal = np.array([matrix.get_element(i, i) for i in range(len(lines))])
    start = np.zeros(len(lines))
    start[diagonal.argmin()] = 1
    # Its tolerance is relative to the eigenvalue.
    watch.stop(matrix.solve(c0=start, tol=TOLERANCE / abs(diagonal.min()))[0][0])
