"""The sections of the GPU report. Each turns one backend into rows of its table."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cases import ENERGY_AGREEMENT, TOLERANCE, BenchmarkError, Case
from gpu_model import Model
from report import Row
from runners import Record, Selig, execute

# GB/s and vector FP64 GFLOP/s from the makers' data sheets, by the name that the driver gives.
PEAKS = {
    "H100 80GB HBM3": (3350.0, 33500.0),
    "H100 PCIe": (2000.0, 26000.0),
    "MI250X": (1600.0, 23900.0),  # one of its two dies, which is one device
}


@dataclass
class Node:
    selig: Selig
    programs: Path  # the build's tests/backend
    model: Model
    strings: int
    given_case: Case | None
    side: int
    gpus: int
    peaks: tuple[float, float] | None
    sbd: Path | None

    @cached_property
    def case(self) -> Case:
        return self.given_case or self.model.case(self.strings)

    @property
    def gpu_counts(self) -> list[int]:
        return sorted({1 << power for power in range(self.gpus.bit_length())} | {self.gpus})

    def run(self, backend: str, command: str, case: Case, *flags: str, ranks: int = 1) -> Record:
        return replace(self.selig, backend=backend).run(command, case, *flags, ranks=ranks)

    def time_product(self, backend: str, case: Case, ranks: int, *flags: str) -> Record:
        return self.run(backend, "bench", case, "--repeats", "3", *flags, ranks=ranks)

    def solve(self, backend: str) -> Record:
        flags = ("--sector", "reference", "--tol", str(TOLERANCE))
        return self.run(backend, "solve", self.case, *flags)

    @cached_property
    def cpu_solve(self) -> Record:
        return self.solve("cpu")


def check_conformance(node: Node, backend: str) -> list[Row]:
    program = node.programs / "test_backend_conformance"
    # The two limits give an emulation's teams their threads.
    variables = {
        "SELIG_TEST_BACKEND": backend,
        "OMP_NUM_THREADS": "8",
        "KMP_TEAMS_THREAD_LIMIT": "64",
    }
    skipped = re.findall(r"^skipped .*", execute([str(program)], variables)[0], re.MULTILINE)
    return [{"backend": backend, "result": "; ".join(["passed", *skipped])}]


def time_kernels(node: Node, backend: str) -> list[Row]:
    device = node.time_product(backend, node.model.case(2), 1)["device"]
    peaks = node.peaks or next((PEAKS[name] for name in PEAKS if name in device), None)
    output = execute([str(node.programs / "time_kernels"), backend, str(node.side)], {})[0]
    rows: list[Row] = []
    for timing in (json.loads(line) for line in output.splitlines() if line.startswith("{")):
        bandwidth, rate = (timing[key] / timing["seconds"] / 1e9 for key in ("bytes", "flops"))
        share = 100 * max(bandwidth / peaks[0], rate / peaks[1]) if peaks else "give --peaks"
        rows.append(
            {
                "backend": backend,
                "device": device,
                "operation": timing["name"],
                "time (ms)": 1e3 * timing["seconds"],
                "GB/s": bandwidth,
                "GFLOP/s": rate,
                "% of roofline": share,
            }
        )
    return rows


def solve_row(node: Node, program: str, energy: float, residual: float, seconds: float) -> Row:
    return {
        "program": program,
        "determinants": node.cpu_solve["dimension"],
        "energy": energy,
        "residual": residual,
        "time (s)": seconds,
        "times faster than cpu": node.cpu_solve["timings"]["solve"] / seconds,
    }


def solve_with_sbd(node: Node) -> Row:
    command = [*node.selig.launcher, "-n", "1", str(node.sbd), "--fcidump", str(node.case.fcidump)]
    command += ["--adetfile", str(node.case.strings), "--tolerance", str(TOLERANCE)]
    output = execute([*command, "--iteration", "200"], {"OMP_NUM_THREADS": str(node.selig.cores)})[
        0
    ]
    figures = []
    for label in ("diagonalization: Energy = ", "(tol=", "Elapsed time for davidson "):
        found = re.findall(re.escape(label) + r"(-?\d[\d.]*(?:e[-+]?\d+)?)", output)
        if not found:
            raise BenchmarkError(f"SBD printed no '{label}'\n{output[-2000:]}")
        figures.append(float(found[-1]))
    return solve_row(node, "SBD", *figures)


def compare_solve(node: Node, program: str) -> list[Row]:
    if program == "SBD":
        return [solve_with_sbd(node)]
    record = node.cpu_solve if program == "cpu" else node.solve(program)
    energy, expected = record["energies"][0], node.cpu_solve["energies"][0]
    if not abs(energy - expected) <= ENERGY_AGREEMENT:
        raise BenchmarkError(f"the energy is {energy:.10f}, but {expected:.10f} on the CPU")
    return [solve_row(node, program, energy, record["residuals"][0], record["timings"]["solve"])]


def scaling_rows(node: Node, backend: str, case_for: Callable[[int], Case]) -> list[Row]:
    records = [node.time_product(backend, case_for(gpus), gpus) for gpus in node.gpu_counts]
    rates = [r["dimension"] / r["product_seconds"] / r["ranks"] for r in records]
    return [
        {
            "backend": backend,
            "GPUs": record["ranks"],
            "determinants": record["dimension"],
            "H x (s)": record["product_seconds"],
            "efficiency (%)": 100 * rate / rates[0],
        }
        for record, rate in zip(records, rates, strict=True)
    ]


def scale_strongly(node: Node, backend: str) -> list[Row]:
    return scaling_rows(node, backend, lambda _: node.case)


def scale_weakly(node: Node, backend: str) -> list[Row]:
    return scaling_rows(
        node, backend, lambda gpus: node.model.case(round(node.strings * gpus**0.5))
    )


def compare_transports(node: Node, backend: str) -> list[Row]:
    """Direct is never forced, since an MPI that is not GPU-aware would crash."""
    if node.gpus == 1:
        return [{"backend": backend, "result": "not measured: it needs two GPUs"}]
    staged = node.time_product(backend, node.case, node.gpus, "--transport", "staged")
    chosen = node.time_product(backend, node.case, node.gpus, "--transport", "auto")
    unaware = "not measured: the MPI is not GPU-aware"
    return [
        {
            "backend": backend,
            "GPUs": node.gpus,
            "staged (s)": staged["product_seconds"],
            "direct (s)": chosen["product_seconds"] if chosen["gpu_aware_mpi"] else unaware,
        }
    ]


@dataclass(frozen=True)
class Section:
    title: str
    method: str
    take: Callable[[Node, str], list[Row]]


SECTIONS = {
    "conformance": Section(
        "Conformance",
        "Every operation against a plain loop, twice, for the same bits. "
        "A backend that fails is not timed.",
        check_conformance,
    ),
    "kernels": Section(
        "Kernels against the roofline",
        "The median of 5 calls with their fences, on random tables. "
        "The rates count only the bytes and flops that no kernel could avoid.",
        time_kernels,
    ),
    "solve": Section(
        "A solve",
        f"One GPU against all cores, in the reference sector, to a residual of {TOLERANCE:g}. "
        "SBD has a row if --sbd names its program.",
        compare_solve,
    ),
    "strong": Section(
        "Strong scaling",
        "The median of 3 products. Efficiency is determinants a second a GPU, over one GPU's.",
        scale_strongly,
    ),
    "weak": Section(
        "Weak scaling",
        "Likewise, on the model molecule with the same determinants for each GPU. "
        "Longer lists are better connected, so the work for each determinant grows too.",
        scale_weakly,
    ),
    "transport": Section(
        "Direct against staged MPI", "The median of 3 products.", compare_transports
    ),
}
