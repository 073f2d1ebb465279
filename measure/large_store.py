"""Time what a refit and `runs list` read, on a store of 100,000 samples in 12,500 runs.

python measure/large_store.py
"""

import json
import os
import resource
import tempfile
import time
from collections.abc import Callable

from cass_agent import Attempt
from cass_agent.refresh.schedule import Schedule
from cassrtl import places

RUNS, CANDIDATES = 12_500, 8


def timed(name: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"{name}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASSRTL_HOME"] = home
        store = places.store()
        with store.transaction() as database:
            for run in (f"{number:08x}" for number in range(RUNS)):
                row = (run, "", "top", "m", None, "s" * 1000, "{}", "verified", "{}")
                database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                database.execute("INSERT INTO snapshots VALUES (?, ?, '{}')", (run, run))
                database.execute("INSERT INTO files VALUES (?, '/tb.sv', ?)", (run, bytes(3000)))
                for n in range(CANDIDATES):
                    verdict, check = ("failed", "testbench") if n else ("verified", None)
                    code = f"{n:x<600}"
                    attempt = Attempt(n, 1, "sample", None, "p" * 1600, code, 0, 0, code, verdict, "", check)
                    database.execute(
                        "INSERT INTO candidates VALUES (?, ?, ?)", (run, n, json.dumps(vars(attempt)))
                    )
                    store.samples.label(database, run, attempt)
        print(
            f"{store.samples.count():,} samples, {(store.home / 'runs/runs.db').stat().st_size / 1e6:.0f} MB"
        )
        timed("list the runs", store.runs)
        timed("find whether a refit is due", lambda: Schedule(store, "m").is_due())
        chosen = Schedule(store, "m").select()
        timed("read a refit's specs", lambda: store.samples.labelled([*chosen.fitted, *chosen.tried]))
        timed("read the examples to retrieve from", store.samples.examples)
        print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
