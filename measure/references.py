"""Measure the reference oracle on VerilogEval: each reference against itself, then against its mutants.

    python measure/references.py VERILOG_EVAL/dataset_spec-to-rtl RESULTS.jsonl

A run continues from what RESULTS.jsonl already holds. Only odd-numbered problems are named in the
report; the even ones are kept for scoring.
"""

import argparse
import json
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from cass_verify.design import Design
from cass_verify.mutants import Mutant, mutate
from cass_verify.preprocess import File, preprocess
from cass_verify.reference import ReferenceOracle
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import combine
from cass_verify.toolchain import Toolchain
from cass_verify.verdict import CannotJudge

VERSION = 1
Record = dict[str, Any]


def official(candidate: Design, reference: Path, settings: Settings) -> str:
    """The benchmark's own judgement: "pass", "fail" or "does not compile"."""
    testbench = reference.with_name(reference.name.replace("_ref", "_test"))
    with staged(candidate.renamed({"RefModule": "TopModule"}).sources, settings) as simulation:
        iverilog = settings.toolchain.iverilog()
        files = [*simulation.names, str(testbench), str(reference)]
        if not simulation.tool([iverilog, "-g2012", "-s", "tb", "-o", "tb.vvp", *files]).ok:
            return "does not compile"
        output = simulation.tool([settings.toolchain.vvp(), "-n", "tb.vvp", "-none"]).output
    return "pass" if re.search(r"^Mismatches: 0 in \d+ samples$", output, re.M) else "fail"


def judged(oracle: ReferenceOracle, design: Design) -> Record:
    start = time.monotonic()
    check = oracle.check(design)
    verdict = check.data["method"] if check.vouches else "failed" if check.status == "fail" else "unverified"
    return {"ours": verdict, "detail": check.detail, "seconds": round(time.monotonic() - start, 3)}


def measure(
    folder: Path, mutants: int, seed: int, done: list[Record], settings: Settings
) -> Iterator[Record]:
    """The records that are not yet done. Mutants are taken from the problems in turn."""
    seen = {(record["problem"], record["mutant"]) for record in done}
    pools: list[tuple[Path, ReferenceOracle, list[Mutant]]] = []
    for path in sorted(folder.absolute().glob("*_ref.sv")):
        design = Design(combine(preprocess([File.read(path)], settings)), "RefModule")
        key: Record = {"version": VERSION, "problem": path.name.removesuffix("_ref.sv"), "mutant": None}
        try:
            oracle = ReferenceOracle(design, settings)
        except CannotJudge as error:
            if (key["problem"], None) not in seen:
                yield key | {"ours": "error", "detail": str(error)}
            continue
        if (key["problem"], None) not in seen:
            yield key | judged(oracle, design)
        if official(design, path, settings) == "pass":
            pools.append((path, oracle, mutate(design, 40, seed)))
    counted = sum("official" in record and "ours" in record for record in done)
    for index in range(40):
        for path, oracle, pool in pools:
            key = {"version": VERSION, "problem": path.name.removesuffix("_ref.sv"), "mutant": index}
            if counted >= mutants or index >= len(pool) or (key["problem"], index) in seen:
                continue
            mutant = pool[index]
            record = key | {"edit": f"{mutant.before} => {mutant.after}"}
            record["official"] = official(mutant.design, path, settings)
            if record["official"] != "does not compile":
                record |= judged(oracle, mutant.design)
                counted += 1
            yield record


def report(records: list[Record]) -> None:
    for half, parity in (("odd", 1), ("even", 0)):
        part = [r for r in records if int(r["problem"][4:7]) % 2 == parity and "ours" in r]
        print(f"{half} references:", dict(Counter(r["ours"] for r in part if r["mutant"] is None)))
        pairs = Counter((r["official"], r["ours"]) for r in part if r["mutant"] is not None)
        for (theirs, ours), count in sorted(pairs.items()):
            print(f"{half} mutants: official {theirs}, ours {ours}: {count}")
        for r in part if parity else ():
            if (r.get("official"), r["ours"]) not in (("fail", "failed"), ("pass", "proof"), (None, "proof")):
                print(f"  {r['problem']} {r.get('official', '')} {r.get('edit', '')}: {r['detail']}")
    for verdict in ("failed", "proof", "simulation"):
        if seconds := [r["seconds"] for r in records if r.get("ours") == verdict]:
            print(f"{verdict}: median {statistics.median(seconds):.3f} s, most {max(seconds):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--mutants", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=platformdirs.user_cache_path("cassrtl"))
    arguments = parser.parse_args()
    # Some mutants oscillate, and would each cost the default limit twice.
    settings = Settings(Toolchain(arguments.cache), timeout=10)
    arguments.results.touch()
    records = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    if any(record["version"] != VERSION for record in records):
        parser.error(f"{arguments.results} is in another format; name a new file")
    with arguments.results.open("a") as results:
        for record in measure(arguments.folder, arguments.mutants, arguments.seed, list(records), settings):
            records.append(record)
            print(json.dumps(record), file=results, flush=True)
    report(records)


if __name__ == "__main__":
    main()
