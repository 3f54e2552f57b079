"""A peer's clock, which reports as it goes so that a solve can be cut short."""

import json
import os
import signal
import statistics
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SAMPLE_SECONDS = 15  # so that a short first product, which also allocates, is not the only one


class Stopwatch:
    """Ends the process in two ways.

    By SIGALRM, if no product has begun after `timeout` seconds (0: never). And after `repeats`
    products, if the `expected` number of them would take more than `budget` seconds.
    """

    def __init__(
        self, timeout: float = 0, budget: float = 0, repeats: int = 1, expected: int = 0
    ) -> None:
        self._budget, self._repeats, self._expected = budget, repeats, expected
        self._output = os.dup(1)  # a peer's own printing may be diverted
        self._record: dict[str, Any] = {"product_seconds": []}
        signal.setitimer(signal.ITIMER_REAL, timeout)
        self._start = self._began = time.perf_counter()

    def begin_product(self) -> None:
        self._began = time.perf_counter()
        if "setup_seconds" not in self._record:
            signal.setitimer(signal.ITIMER_REAL, 0)
            self.report(setup_seconds=self._began - self._start)

    def end_product(self) -> None:
        seconds = self._record["product_seconds"]
        seconds.append(time.perf_counter() - self._began)
        self.report()
        too_slow = self._expected * statistics.median_low(seconds) > self._budget
        sampled = sum(seconds) >= min(SAMPLE_SECONDS, self._budget)
        if too_slow and sampled and self._repeats <= len(seconds) < self._expected:
            os._exit(0)  # a peer's compiled solver cannot be unwound

    def timed(self, product: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            self.begin_product()
            result = product(*arguments, **keywords)
            self.end_product()
            return result

        return call

    def stop(self, energy: float) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        self.report(energy=float(energy), seconds=time.perf_counter() - self._start)

    def report(self, **findings: Any) -> None:
        """Each line repeats all that is known, so the last one is enough."""
        self._record |= findings
        os.write(self._output, f"\nresult: {json.dumps(self._record)}\n".encode())
