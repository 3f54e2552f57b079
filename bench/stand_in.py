"""Selig's H x in place of a peer's, so that the peer's eigensolver can be run to its end quickly.

That gives the number of products by which a slow peer's time is scaled.
"""

import numpy as np
from numpy.typing import NDArray

import selig
from cases import read_strings

Vector = NDArray[np.float64]

SAMPLED_COLUMNS = 32


class StandIn:
    def __init__(self, fcidump: str, strings: str) -> None:
        integrals = selig.Integrals.read(fcidump)
        basis = selig.Basis.product(integrals.orbitals, [int(s, 2) for s in read_strings(strings)])
        self._hamiltonian = selig.Hamiltonian(integrals, basis)
        self.dimension = basis.dimension
        self.products = 0

    def apply(self, x: Vector) -> Vector:
        """H x, the constant included, in the shape of x."""
        self.products += 1
        with (
            self._hamiltonian.state(np.reshape(x, self._hamiltonian.shape)) as state,
            self._hamiltonian.apply(state, backend="cpu") as product,
        ):
            return np.asarray(product.amplitudes(), dtype=float).reshape(x.shape)

    def estimate_nonzeros(self) -> float:
        columns = np.random.default_rng(1).integers(self.dimension, size=SAMPLED_COLUMNS)
        units = (np.eye(1, self.dimension, column) for column in columns)
        return self.dimension * float(np.mean([np.count_nonzero(self.apply(x)) for x in units]))
