"""Time `generate` and `verify` as users call them, in a scratch CASSRTL_HOME.

python measure/workflow.py examples          each example, then the first on ten seeds, as whole processes
python measure/workflow.py verify            one process, and each further candidate
python measure/workflow.py serve [OPTIONS]   eight jobs in a row, and then all at once
"""

import functools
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
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from cass_verify.checker import Checker, Oracles
from cass_verify.preprocess import File
from cassrtl.config import Config

ROOT = Path(__file__).parents[1]
TESTBENCH = ROOT / "examples/counter/tb.sv"
COUNTER = """module counter (input clk, rst, en, output logic [7:0] count);
always @(posedge clk) count <= rst ? 0 : count + en + {};
endmodule"""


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


def serve() -> None:
    """Each half has a server of its own, so that neither finds the other's prompts already read."""
    names = ("counter", "edge_detect", "max_pick", "sat_add")
    command = [sys.executable, "-m", "cassrtl", "serve", "--port=0", "--no-refit", "--rounds=1", "--json"]
    for together in (False, True):
        with subprocess.Popen([*command, *sys.argv[2:]], stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            started = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            headers = {"Authorization": f"Bearer {started['token']}"}
            with httpx.Client(base_url=f"{started['url']}/api", headers=headers, timeout=None) as client:
                known = {each["name"]: each["submission"] for each in client.get("examples").json()}
                jobs = [known[name] | {"seed": seed} for seed in range(2) for name in names]
                start = time.perf_counter()
                with ThreadPoolExecutor(len(jobs) if together else 1) as pool:
                    ends = list(pool.map(functools.partial(served, client), jobs))
            server.terminate()
        tokens, verdicts = sum(end["tokens"] for end in ends), Counter(end["verdict"] for end in ends)
        print(f"together {together}: {time.perf_counter() - start:.1f} s, {tokens} tokens, {dict(verdicts)}")


def served(client: httpx.Client, job: dict[str, Any]) -> Any:
    events = client.get(f"jobs/{client.post('jobs', json=job).json()['id']}/events").text
    return json.loads(events.strip().rpartition("\n")[2].removeprefix("data: "))["result"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASSRTL_HOME"] = home
        {"examples": examples, "verify": verify, "serve": serve}[sys.argv[1]]()
