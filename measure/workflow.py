"""Time `generate` and `verify` as users call them, in a scratch CASSRTL_HOME.

python measure/workflow.py examples          each example, then the first on ten seeds, as whole processes
python measure/workflow.py verify            one process, and each further candidate
python measure/workflow.py verilogeval DIR   30 odd-numbered specs of dataset_spec-to-rtl, with testbenches
"""

import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cassrtl
from cass_verify.checker import Checker, Oracles
from cass_verify.preprocess import File
from cassrtl.config import Config

ROOT = Path(__file__).parents[1]
TESTBENCH = ROOT / "examples/counter/tb.sv"
COUNTER = """module counter (input clk, rst, en, output logic [7:0] count);
always @(posedge clk) count <= rst ? 0 : count + en + {};
endmodule"""
MAX_TOKENS = 4000


def process(*arguments: str | Path) -> tuple[dict[str, Any], float]:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "cassrtl", *arguments, "--json"], cwd=ROOT, capture_output=True
    )
    return json.loads(done.stdout), time.perf_counter() - start


def examples() -> None:
    commands = re.findall(r"^\./run (generate .*) -o out$", (ROOT / "examples/README.md").read_text(), re.M)
    for command in [*commands, *(f"{commands[0]} --seed {seed}" for seed in range(1, 10))]:
        result, seconds = process(*shlex.split(command))
        print(f"{result['verdict']} {result['tokens']} tokens {seconds:.1f} s: {command}", flush=True)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB")


def verify() -> None:
    design = Path(os.environ["CASSRTL_HOME"], "counter.sv")
    design.write_text(COUNTER.format(0))
    runs = [process("verify", design, "--testbench", TESTBENCH) for _ in range(11)]
    print(f"{runs[0][0]['verdict']}, whole process: {statistics.median(s for _, s in runs):.2f} s")
    checker = Checker(Oracles(File.read(TESTBENCH.with_name("spec.md")), (TESTBENCH,)), Config().settings())
    for term in ("{}", "{} * 0"):
        times = []
        for number in range(1, 52):
            start = time.perf_counter()
            result = checker.judge([File(design, COUNTER.format(term.format(number)), trusted=False)])
            times.append(time.perf_counter() - start)
        print(f"{result.verdict}, each further candidate: {statistics.median(times) * 1000:.0f} ms")


def verilogeval(folder: str) -> None:
    odd = sorted(Path(folder).glob("*_prompt.txt"))[::2]
    times: dict[bool, list[float]] = {True: [], False: []}
    for spec in (odd[index * len(odd) // 30] for index in range(30)):
        testbench = spec.with_name(spec.name.replace("prompt.txt", "test.sv"))
        result = cassrtl.generate(spec, testbench=testbench, max_tokens=MAX_TOKENS, progress=False)
        times[result.verdict == "verified"].append(result.seconds)
        print(spec.stem, result.verdict, result.tokens, result.seconds, result.reason[:100], flush=True)
    every = statistics.median([*times[True], *times[False]])
    print(
        f"{len(times[True])} of 30 verified; median {every} s, {statistics.median(times[True])} s if verified"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASSRTL_HOME"] = home
        parts: dict[str, Any] = {"examples": examples, "verify": verify, "verilogeval": verilogeval}
        parts[sys.argv[1]](*sys.argv[2:])
