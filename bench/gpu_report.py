#!/usr/bin/env python3
"""On a GPU node: build Selig, check its GPU backends, time them, and write a report."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from cases import BenchmarkError, Case
from gpu_measures import SECTIONS, Node
from gpu_model import Model
from report import Row, describe_machine, markdown_table
from run import positive
from runners import Record, Selig, execute

SOURCE = Path(__file__).resolve().parent.parent
BACKENDS = ("cuda", "gpu-omp")
EMULATION_NOTE = "**No GPU ran. These times are those of an emulation, and say nothing of one.**"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cmake", nargs="*", metavar="OPTION", help="for CMake, after --")
    add("--output", default="gpu-report", metavar="PREFIX", help="for PREFIX.md and PREFIX.json")
    add("--build", type=Path, default=SOURCE / "build/gpu-report", metavar="FOLDER")
    add("--no-build", action="store_true", help="use that folder as it is")
    add("--backends", nargs="+", choices=BACKENDS, help="(default: all that are usable)")
    add("--gpus", type=positive, help="the most ranks to start (default: this node's GPUs)")
    add("--cores", type=positive, default=len(os.sched_getaffinity(0)), help="(default: all)")
    add("--launcher", default="mpirun --bind-to none", help="is given -n RANKS (%(default)s)")
    add("--strings", type=positive, help="of the model molecule, on one GPU (default 5000)")
    add("--case", nargs=2, type=Path, metavar=("FCIDUMP", "STRINGS"), help="in the model's place")
    add("--sbd", type=Path, metavar="PROGRAM", help="a GPU build of SBD's tensor-product `diag`")
    add("--peaks", nargs=2, type=positive, metavar=("GB/S", "GFLOP/S"), help="of an unlisted card")
    add("--emulated", action="store_true", help="try this script out on the tests' emulations")
    return parser.parse_args()


def build(options: argparse.Namespace) -> None:
    emulate = "ON" if options.emulated else "OFF"
    configure = ["cmake", "-S", str(SOURCE), "-B", str(options.build), "-DCMAKE_BUILD_TYPE=Release"]
    configure += ["-DSELIG_BUILD_TESTS=ON", f"-DSELIG_EMULATE_GPUS={emulate}", *options.cmake]
    for command in configure, ["cmake", "--build", str(options.build), "-j", str(options.cores)]:
        if subprocess.run(command, check=False).returncode:
            raise BenchmarkError(f"{shlex.join(command)} failed")


def ask_doctor(selig: Selig, scratch: Path) -> tuple[str, Record]:
    result = scratch / "doctor.json"
    text = execute([str(selig.program), "doctor", "--json", str(result)], {})[0]
    return text, json.loads(result.read_text())


@dataclass
class Report:
    prefix: str
    emulated: bool
    machine: dict[str, str]
    doctor: str
    sections: dict[str, list[Row]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def take(self, node: Node, section: str, subject: str) -> bool:
        """Records a failure and goes on, and saves, so that a job cut short keeps its results."""
        print(f"{section}: {subject}", file=sys.stderr)
        failed = len(self.failures)
        try:
            self.sections[section] += SECTIONS[section].take(node, subject)
        except (BenchmarkError, OSError) as error:
            self.failures.append(f"{section}, {subject}: {error}")
            print(f"FAILED: {error}", file=sys.stderr)
        self.save()
        return len(self.failures) == failed

    def save(self) -> None:
        mark = " (emulated)" if self.emulated else ""
        parts = [f"# Selig's GPU backends{mark}", *([EMULATION_NOTE] if self.emulated else [])]
        parts.append("\n".join(f"- {name}: {value}" for name, value in self.machine.items()))
        parts.append(f"```text\n{self.doctor.strip()}\n```")
        if self.failures:
            parts += [f"## Failures{mark}", *(f"```text\n{text}\n```" for text in self.failures)]
        for name, rows in self.sections.items():
            parts += [f"## {SECTIONS[name].title}{mark}", SECTIONS[name].method]
            parts.append(markdown_table(rows) if rows else "Not measured.")
        Path(f"{self.prefix}.md").write_text("\n\n".join(parts) + "\n")
        keys = ("emulated", "machine", "sections", "failures")
        record = {key: getattr(self, key) for key in keys}
        Path(f"{self.prefix}.json").write_text(json.dumps(record, indent=2) + "\n")


def describe_node(options: argparse.Namespace, selig: Selig, gpus: int, scratch: Path) -> Node:
    small = options.emulated
    return Node(
        selig=selig,
        programs=options.build / "tests/backend",
        model=Model(scratch, 7, 3) if small else Model(scratch, 24, 5),
        strings=options.strings or (12 if small else 5000),
        given_case=Case(*options.case) if options.case else None,
        side=12 if small else 4096,
        gpus=options.gpus or max(gpus, 1),
        peaks=tuple(options.peaks) if options.peaks else None,
        sbd=options.sbd.resolve() if options.sbd else None,
    )


def run(options: argparse.Namespace, scratch: Path) -> bool:
    if not options.no_build:
        build(options)
    plugins = options.build / ("tests/emulated" if options.emulated else "lib/selig")
    os.environ["SELIG_PLUGIN_PATH"] = str(plugins)
    selig = Selig(options.build / "bin/selig", shlex.split(options.launcher), options.cores)
    doctor_text, doctor = ask_doctor(selig, scratch)
    usable = [b["name"] for b in doctor["backends"] if b["usable"] and b["name"] in BACKENDS]
    node = describe_node(options, selig, len(doctor["devices"]), scratch)

    machine = {k: v for k, v in describe_machine(selig).items() if k not in ("PySCF", "NumPy")}
    report = Report(options.output, options.emulated, machine, doctor_text)
    report.sections = {name: [] for name in SECTIONS}
    if not (backends := options.backends or usable):
        report.failures.append("no GPU backend is usable")
    report.save()
    sound = [backend for backend in backends if report.take(node, "conformance", backend)]
    solvers = ["cpu", *sound, *(["SBD"] if node.sbd else [])] if sound else []
    for section in list(SECTIONS)[1:]:
        for subject in solvers if section == "solve" else sound:
            report.take(node, section, subject)
    print(f"wrote {options.output}.md; failures: {len(report.failures)}", file=sys.stderr)
    return not report.failures


def main() -> int:
    options = parse_arguments()
    options.build = options.build.resolve()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if run(options, Path(scratch)) else 1
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
