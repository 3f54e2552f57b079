"""The peers' solves on a product basis: run once for all tables, and scaled if they are slow."""

import hashlib
import json
import math
import statistics
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from cases import BenchmarkError, Case
from runners import HERE, Job, Pyscf, Record, Selig

SCALED, AT_LEAST = "~", ">"


@dataclass(frozen=True)
class Peer:
    title: str
    package: str


PEERS = {
    "pyscf": Peer("PySCF", "pyscf"),
    "sbd": Peer("SBD", "sbd-eigensolver"),
    "fulqrum": Peer("Fulqrum", "fulqrum"),
}


@dataclass(frozen=True)
class Time:
    seconds: float
    mark: str = ""


@dataclass(frozen=True)
class Outcome:
    """What is None was not reached."""

    storage: str
    setup: float | None
    product: Time | None
    solve: Time
    timed_products: int
    products: int
    energy: float | None
    rehearsed_energy: float
    peak_bytes: int


def choose_storage(nonzeros: float, memory: float) -> str:
    """Fulqrum's fastest way that fits. The one-pass build holds growing rows, then their copy."""
    matrix_bytes = nonzeros * (12 if nonzeros < 2**31 else 16)
    if 2.5 * matrix_bytes < memory:
        return "stored"
    return "stored in two passes" if 1.2 * matrix_bytes < memory else "matrix-free"


def conclude(record: Record, rehearsal: Record, storage: str) -> Outcome:
    """Scaling leaves out the solver's own work on vectors, in the peer's favour."""
    setup, timed = record.get("setup_seconds"), record.get("product_seconds", [])
    products = len(timed) if "energy" in record else rehearsal["products"]
    product = Time(statistics.median_low(timed)) if timed else None
    if "energy" in record:
        solve = Time(record["seconds"])
    elif product:
        solve = Time(record["setup_seconds"] + products * product.seconds, SCALED)
    else:
        solve = Time(record["limits"]["timeout"], AT_LEAST)
    energies = record.get("energy"), rehearsal["energy"]
    counts = len(timed), products
    return Outcome(storage, setup, product, solve, *counts, *energies, record["peak_bytes"])


def would_get_further(record: Record, limits: Record) -> bool:
    """Whether a peer would, under these limits, than under those of its record."""
    earlier = record["limits"]
    if "energy" in record or not limits:
        return False
    if record.get("out_of") == "time":
        return bool((limits["timeout"] or math.inf) > earlier["timeout"])
    return any(limits[name] > earlier[name] for name in ("budget", "repeats"))


@dataclass(frozen=True)
class Rivals:
    names: list[str]
    selig: Selig
    pyscf: Pyscf
    repeats: int
    budget: float
    timeout: float
    memory: float  # bytes
    cache: Path

    def solve(self, peer: str, case: Case) -> Outcome:
        rehearsal = self._run(Job(peer, "rehearse", case.paths))
        storage = "matrix-free"
        settings = {"start": rehearsal["start"]} if "start" in rehearsal else {}
        if "nonzeros" in rehearsal:
            storage = settings["storage"] = choose_storage(rehearsal["nonzeros"], self.memory)
        limits = {"timeout": self.timeout, "budget": self.budget, "repeats": self.repeats}
        limits["expected"] = rehearsal["products"]
        record = self._run(Job(peer, "solve_product", case.paths, settings, limits))
        return conclude(record, rehearsal, storage)

    def time_full_product(self, case: Case) -> float:
        record = self._run(Job("pyscf", "time_full", case.paths, {"repeats": self.repeats}))
        return float(statistics.median_low(record["product_seconds"]))

    def _run(self, job: Job) -> Record:
        try:
            version = metadata.version(PEERS[job.peer].package)
        except metadata.PackageNotFoundError as error:
            raise BenchmarkError(f"{error.name} is not installed") from error
        key = hashlib.sha256(repr((job.settings, version, self.selig.cores)).encode())
        for path in job.paths:
            key.update(Path(path).read_bytes())
        name = f"{job.task}-{job.peer}-{Path(job.paths[-1]).stem}"
        kept = self.cache / f"{name}-{key.hexdigest()[:8]}.json"
        record: Record = json.loads(kept.read_text()) if kept.exists() else {}
        if not record or would_get_further(record, job.limits):
            print(f"  {name}", file=sys.stderr)
            record = job.run(self._variables, int(self.memory)) | {"limits": job.limits}
            if record.get("out_of") == "memory":
                raise BenchmarkError(f"{name} took more than --memory")
            kept.write_text(json.dumps(record) + "\n")
        return record

    @property
    def _variables(self) -> dict[str, str]:
        """The stand-in uses this tree's Python package, on the library of the measured program."""
        package, prefix = HERE.parent / "python", self.selig.program.parents[1]
        return self.pyscf.environment | {"PYTHONPATH": str(package), "SELIG_PREFIX": str(prefix)}
