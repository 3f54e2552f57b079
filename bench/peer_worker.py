"""Runs one function of a peer's module, in a process of its own: python peer_worker.py JOB

JOB is the JSON of a runners.Job. The clock starts after the imports.
"""

import json
import sys
from importlib import import_module

from runners import Job
from stopwatch import Stopwatch


def main(job: Job) -> None:
    task = getattr(import_module(f"peer_{job.peer}"), job.task)
    if job.task == "rehearse":
        from stand_in import StandIn

        Stopwatch().report(**task(StandIn(*job.paths), *job.paths))
    else:
        task(Stopwatch(**job.limits), *job.paths, **job.settings)


if __name__ == "__main__":
    main(Job(**json.loads(sys.argv[1])))
