"""The GPU-node report from end to end, on an emulated backend."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "bench/gpu_report.py"
BACKEND = os.environ["SELIG_TEST_BACKEND"]
SHIM = Path(os.environ["SELIG_BUILD"]) / "tests/transport/libselig_mpi_shim.so"
GPU_AWARE_MPI = {
    "LD_PRELOAD": f"{SHIM} {os.environ.get('LD_PRELOAD', '')}",
    "ASAN_OPTIONS": "verify_asan_link_order=0",
    "SELIG_TRANSPORT": "direct",
}

SBD_STAND_IN = """#!/bin/sh
echo " Davidson iteration 3.4 (tol=5e-07): -1.25"
echo " Elapsed time for davidson 2.5 (sec) "
echo " Sample-based diagonalization: Energy = -1.25"
"""


class Report(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def report(self, *flags, **variables):
        launcher = os.environ["SELIG_LAUNCHER"].rpartition(" ")[0]
        command = [sys.executable, "-B", SCRIPT, "--no-build", "--build", os.environ["SELIG_BUILD"]]
        command += ["--output", self.folder / "report", "--launcher", launcher, "--cores", "1"]
        command += ["--emulated", "--backends", BACKEND, *flags]
        finished = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        self.assertTrue((self.folder / "report.md").exists(), finished.stderr)
        record = json.loads((self.folder / "report.json").read_text())
        return finished.returncode, (self.folder / "report.md").read_text(), record

    def test_every_section(self):
        sbd = self.folder / "diag"
        sbd.write_text(SBD_STAND_IN)
        sbd.chmod(0o755)
        flags = ["--gpus", "2", "--peaks", "100", "1000", "--sbd", sbd]
        status, text, record = self.report(*flags, **GPU_AWARE_MPI)
        self.assertEqual(status, 0, text)
        self.assertTrue(record["emulated"])
        headings = [line for line in text.splitlines() if line.startswith("#")]
        self.assertTrue(all("emulated" in heading for heading in headings), headings)

        sections = record["sections"]
        self.assertEqual(sections["conformance"], [{"backend": BACKEND, "result": "passed"}])
        self.assertEqual(len(sections["kernels"]), 14)
        for row in sections["kernels"]:
            share = max(row["GB/s"] / 100, row["GFLOP/s"] / 1000)
            self.assertAlmostEqual(row["% of roofline"], 100 * share)
        cpu, gpu, peer = sections["solve"]
        self.assertEqual((cpu["program"], gpu["program"]), ("cpu", BACKEND))
        self.assertAlmostEqual(gpu["energy"], cpu["energy"], 8)
        self.assertEqual((peer["energy"], peer["time (s)"], peer["residual"]), (-1.25, 2.5, 5e-7))
        strong, weak = sections["strong"], sections["weak"]
        self.assertEqual([row["GPUs"] for row in strong + weak], [1, 2, 1, 2])
        self.assertEqual(strong[0]["determinants"], strong[1]["determinants"])
        self.assertAlmostEqual(weak[1]["determinants"] / weak[0]["determinants"], 2, delta=0.1)
        self.assertGreater(sections["transport"][0]["staged (s)"], 0)
        self.assertGreater(sections["transport"][0]["direct (s)"], 0)

    def test_a_failure_is_reported(self):
        status, text, record = self.report("--gpus", "1", SELIG_EMULATED_DEVICE_BYTES="400000")
        self.assertEqual(status, 1)
        self.assertIn("out of memory", text)
        self.assertEqual(record["sections"]["kernels"], [])


if __name__ == "__main__":
    unittest.main()
