"""sbd-eigensolver, on the CPU."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import sbd
from pyscf import lib

from cases import TOLERANCE, read_lines, read_strings
from peer_pyscf import MOST_PRODUCTS, Problem
from stopwatch import Stopwatch

if TYPE_CHECKING:
    from stand_in import StandIn

BIT_LENGTH = 62  # the most that it handles, for the fewest words
CYCLES, VECTORS = 100, 50  # as in its solver for qiskit-addon-sqd

sbd.init(device="cpu")


def configure(settings: Any, stored: bool) -> Any:
    settings.method, settings.eps, settings.bit_length = int(stored), TOLERANCE, BIT_LENGTH
    settings.max_it, settings.max_nb = CYCLES, VECTORS
    return settings


def pack(lines: list[str]) -> Any:
    return sbd.from_strings(lines, BIT_LENGTH, len(lines[0]))


@contextmanager
def following_log(watch: Stopwatch) -> Iterator[None]:
    """It exposes no product, so each Davidson step is timed from the line that it prints."""
    reading, writing = os.pipe()

    def follow() -> None:
        with os.fdopen(reading) as log:
            for line in log:
                if "Davidson iteration" in line or "time for mult " in line:
                    watch.end_product()
                if "Davidson iteration" in line or "time for makeQChamDiagTerms" in line:
                    watch.begin_product()

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    output = os.dup(1)
    os.dup2(writing, 1)
    os.close(writing)
    try:
        yield
    finally:
        os.dup2(output, 1)
        follower.join()


def write_start(prefix: Path, alpha: Any, beta: Any) -> None:
    """A saved state of one determinant."""
    words = np.array([1, 1, len(alpha), *alpha, *beta], dtype=np.uint64)
    Path(f"{prefix}000000").write_bytes(words.tobytes() + np.float64(1).tobytes())


def solve_product(watch: Stopwatch, dump: str, strings: str, start: int) -> None:
    """It would start from the first determinant, which can be far from the lowest."""
    packed, settings = pack(read_strings(strings)), configure(sbd.TPB_SBD(), stored=False)
    prefix = Path(tempfile.gettempdir(), "start")
    write_start(prefix, *(packed[index] for index in divmod(start, len(packed))))
    with following_log(watch):
        found = sbd.tpb_diag(sbd.LoadFCIDump(dump), packed, packed, settings, str(prefix))
    watch.stop(found["energy"])


def rehearse(stand_in: "StandIn", dump: str, strings: str) -> dict[str, float]:
    """Its solver takes no other product, but PySCF's Davidson can be set to take the same steps."""
    diagonal = Problem(dump, strings).diagonal()
    start = int(diagonal.argmin())
    (converged,), (energy,), _ = lib.davidson1(
        lambda vectors: [stand_in.apply(x) for x in vectors],
        np.eye(1, len(diagonal), start)[0],
        lambda residual, value, _: residual / (diagonal - value + 1e-12),
        tol=np.inf,
        tol_residual=TOLERANCE,
        lindep=TOLERANCE**2 / 100,
        max_cycle=MOST_PRODUCTS,
        max_space=VECTORS,
    )
    if not converged:
        raise SystemExit("the rehearsal did not converge")
    # One more product gives the energy.
    return {"energy": energy, "products": stand_in.products + 1, "start": start}


def solve_list(watch: Stopwatch, dump: str, determinants: str, stored: bool) -> None:
    packed, settings = pack(read_lines(determinants)), configure(sbd.GDB_SBD(), stored)
    watch.stop(sbd.gdb_diag(sbd.LoadFCIDump(dump), packed, settings)["energy"])
