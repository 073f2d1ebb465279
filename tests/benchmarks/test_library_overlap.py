"""Nothing that a profile is fitted on may come close to a benchmark's problem or answer."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

from cass_agent.library import templates
from cass_bench.cvdp import Cvdp
from cass_bench.folder import Folder
from cass_bench.verilogeval import VerilogEval

RUN = 8  # words or tokens in a row
CLOSE = 0.5  # of the runs of the shorter text
FEWEST = 8  # runs: any one-line gate is like any other


def runs(text):
    words = re.findall(r"\w+|[^\w\s]" if "endmodule" in text else r"[a-z]\w*", text.lower())
    return {tuple(words[start : start + RUN]) for start in range(len(words) - RUN + 1)}


def benchmark_texts():
    suites = [Folder()]
    if data := os.environ.get("CASSRTL_TEST_DATA"):
        suites += [
            VerilogEval(Path(data, "verilog-eval"), task)
            for task in ("spec-to-rtl", "v1-human", "v1-machine")
        ]
        suites.append(Cvdp(Path(data, "cvdp", "cid003_spec_to_rtl.jsonl")))
    return [text for suite in suites for p in suite.problems for text in (p.spec, suite.reference(p)) if text]


def overlapping(ours, theirs):
    """The names in `ours` whose text is close to one of `theirs`."""
    holders, sizes = defaultdict(list), []
    for number, text in enumerate(theirs):
        sizes.append(len(own := runs(text)))
        for run in own:
            holders[run].append(number)
    for name, text in ours:
        own = runs(text)
        shared = Counter(number for run in own for number in holders.get(run, ()))
        if any(count >= max(FEWEST, CLOSE * min(len(own), sizes[n])) for n, count in shared.items()):
            yield name


def test_no_exercise_is_close_to_a_benchmark():
    exercises = [template.draw(seed) for template in templates() for seed in range(3)]
    ours = [(e.template, text) for e in exercises for text in (e.spec, *e.designs)]
    assert sorted(set(overlapping(ours, benchmark_texts()))) == []


def test_a_lightly_changed_copy_is_found():
    suite = Folder()
    problem = suite.problems[0]
    spec = "Some new words first. " + problem.spec.upper().replace("\n", " ")
    code = suite.reference(problem).replace("  ", "\t").replace("module ", "module other_", 1)
    assert list(overlapping([("spec", spec), ("code", code)], benchmark_texts())) == ["spec", "code"]
