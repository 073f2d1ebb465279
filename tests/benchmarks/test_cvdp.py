"""CVDP, on tiny problems in its published format."""

import functools
import http.server
import json
import os
import pickle
import re
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_bench.cvdp import Cvdp, dataset
from cass_bench.cvdp import survey as surveying
from cass_bench.cvdp.answers import as_answer, parse_answer
from cass_bench.cvdp.compose import read_env
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.workspace import VERILATOR
from cass_verify import sandbox
from cass_verify.verdict import CannotJudge

COMPOSE = """
services:
  direct:
    image: __OSS_SIM_IMAGE__
    volumes:
      - ./src/:/src/:ro
    env_file    : ./src/.env
    command     : sh -c "pip install nothing && pytest -s -o cache_dir=/rundir/harness/.cache /src/runner.py"
"""
ENV = "SIM      = icarus\nSOURCES  = /code/rtl/flip.sv\nTOPLEVEL = flip\nPYTHONPATH = /src\n"
RUNNER = """
import os
from cocotb_tools.runner import get_runner

def test_it():
    runner, top = get_runner(os.environ["SIM"]), os.environ["TOPLEVEL"]
    runner.build(sources=os.environ["SOURCES"].split(), hdl_toplevel=top, parameters={"N": 4},
                 timescale=("1ns", "1ns"), log_file="build.log")
    runner.test(hdl_toplevel=top, test_module="checks")
"""
CHECKS = """
import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def flips(dut):
    for a in range(16):
        dut.a.value = a
        await Timer(1, "ns")
        assert int(dut.y.value) == 15 - a, f"wrong for {a}"
"""
GOOD = "module flip #(parameter N = 2) (input [N-1:0] a, output [N-1:0] y);\n  assign y = ~a;\nendmodule\n"
SEVERAL = Task("t", 3, False, outputs={"rtl/a.sv": "", "rtl/b.sv": ""}, context={"rtl/c.sv": "", "x.py": ""})


def record(harness=None, outputs=None, context=None, category="cid003"):
    files = {"docker-compose.yml": COMPOSE, "src/.env": ENV, "src/runner.py": RUNNER, "src/checks.py": CHECKS}
    return {
        "id": "cvdp_copilot_flip_0001",
        "categories": [category, "easy"],
        "input": {"prompt": "Invert {every} bit.", "context": context or {}},
        "output": {"response": "", "context": outputs or {"rtl/flip.sv": GOOD}},
        "harness": {"files": files | (harness or {})},
    }


def compose(*commands):
    services = {
        f"s{index}": {
            "image": "__OSS_SIM_IMAGE__",
            "volumes": ["./src:/src"],
            "env_file": ["./src/.env"],
            "command": command,
        }
        for index, command in enumerate(commands)
    }
    return {"docker-compose.yml": json.dumps({"services": services})}


def with_items(items):
    return GOOD.replace("endmodule", f"{items}\nendmodule")


@pytest.fixture
def load(tmp_path):
    def load(row, **options):
        (tmp_path / "set.jsonl").write_text(json.dumps(row) + "\n")
        suite = Cvdp(tmp_path / "set.jsonl", **options)
        return suite, suite.problems[0]

    return load


@pytest.fixture
def score(load, settings):
    def score(answer=GOOD, **parts):
        suite, problem = load(record(**parts))
        return suite.score(problem, answer, settings)

    return score


@pytest.fixture
def fresh(settings, tmp_path):
    """Settings with the shared tools and no cached surveys."""
    (tmp_path / "cache").mkdir()
    (settings.toolchain.cache / "tools").mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache/tools").symlink_to(settings.toolchain.cache.absolute() / "tools")
    return replace(settings, toolchain=replace(settings.toolchain, cache=tmp_path / "cache"))


def test_the_reference_passes_with_and_without_bubblewrap(load, settings, monkeypatch):
    suite, problem = load(record())
    suite = pickle.loads(pickle.dumps(suite))
    assert suite.score(problem, suite.reference(problem), settings).passed
    monkeypatch.setattr(sandbox, "bubblewrap", lambda: None)
    assert suite.score(
        problem, f"Here:\n```verilog\n{with_items('initial $display(1);')}```", settings
    ).passed
    assert any("uncontained" in line for line in suite.prepare(settings))


@pytest.mark.parametrize(
    ("answer", "failure", "words"),
    [
        (GOOD.replace("~a", "a"), "test", "wrong for 0"),
        (GOOD.replace("~a;", "~a"), "compile", "rtl/flip.sv:3: syntax error"),
        (GOOD.replace("flip", "flop"), "interface", 'root module "flip"'),
        (with_items("initial #2 $finish;"), "test", ""),
        ("That costs $5.", "compile", "rtl/flip.sv:1"),
        ("  \n", "no-code", "rtl/flip.sv"),
        (with_items('integer f = $fopen("../checks.py", "w");'), "unsafe", "$fopen"),
        (with_items('`ifndef __slang__\ninitial $system("true");\n`endif'), "unsafe", "$system"),
        (with_items('`define J(a, b) a``b\ninteger f = `J($fo, pen)("x");'), "unsafe", "$fopen"),
        (f'`include "{os.devnull}"\n{GOOD}', "unsafe", "includes a file"),
    ],
)
def test_a_broken_answer_fails_for_its_own_reason(score, answer, failure, words):
    result = score(answer)
    assert (result.passed, result.failure) == (False, failure)
    assert words in result.detail


def test_every_service_must_exit_0(score):
    assert score(harness=compose("test -s /code/rtl/flip.sv", ["test", "-s", "/src/.env"])).passed
    assert score(harness=compose("true", "false")).failure == "test"


def test_the_users_timeout_is_kept_and_reported(load, settings):
    suite, problem = load(record(compose("sleep 60")))
    assert "Each service had 600 s" in suite.prepare(settings)
    short = replace(settings, timeout=0.2)
    assert (
        suite.score(problem, GOOD, short).detail == "the harness did not end within 0.2 s (CVDP allows 600 s)"
    )
    suite, _ = load(record(), timeout=30)
    assert "Each service had 30 s, not the official 600 s" in suite.prepare(settings)


def test_random_choices_repeat_even_if_seeded_by_the_clock(score):
    draw = "from random import *; import time; a = random(); seed(time.time()); print(a, random(), hash('a'))"
    first, second = (score(harness=compose(["python3", "-c", draw])) for _ in range(2))
    assert first.passed
    assert first.log == second.log


def test_several_files_and_context_reach_the_harness_but_cannot_replace_it(score):
    files = {"rtl/a.sv": "module a; endmodule", "rtl/b.sv": "module b; a a(); c c(); endmodule"}
    intruders = {"src/run.sh": "exit 1", "../../out.sv": "", "/src/run.sh": "exit 1"}
    parts = {
        "harness": compose("sh /src/run.sh") | {"src/run.sh": "iverilog -s b -I/code/rtl /code/rtl/*.sv"},
        "outputs": dict.fromkeys(files, ""),
        "context": {"rtl/c.sv": "module c; initial $dumpvars; endmodule"},
    }
    assert score(json.dumps({"code": [files, intruders]}), **parts).passed
    assert not score(json.dumps({"code": [{"rtl/b.sv": files["rtl/b.sv"]}]}), **parts).passed
    assert score("no JSON", **parts).failure == "no-code"


def test_yosys_reports_in_the_words_that_harnesses_parse(score):
    script = "read_verilog -sv /code/rtl/flip.sv; synth; stat"
    harness = compose(["sh", "-c", "yosys -q -s /src/s.ys -l log && grep -E 'Number of cells: +2$$' log"])
    assert score(harness=harness | {"src/s.ys": script}).passed


def test_verilator_lints(score, settings):
    if not settings.toolchain.installed(VERILATOR):
        pytest.skip("Verilator is a large download, made only when a harness calls it")
    harness = compose("verilator --lint-only -Wall /code/rtl/flip.sv")
    assert score(f"```\n{GOOD}```", harness=harness).passed
    assert "UNUSEDSIGNAL" in score(f"```\n{with_items('wire spare;')}```", harness=harness).detail


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (record({"docker-compose.yml": COMPOSE.replace("OSS_SIM", "VERIF_EDA")}), "commercial simulator"),
        (record(category="cid009"), "comprehension question"),
        ({"id": "a", "categories": ["cid003"], "prompt": "p", "harness": {}}, "agentic problem"),
        (record({"docker-compose.yml": COMPOSE.replace("__OSS_SIM_IMAGE__", "x/y")}), "needs the image x/y"),
        (record({"docker-compose.yml": COMPOSE.replace("./src/:", "../up:")}), "no folder of the problem"),
        (record({"docker-compose.yml": "services: ["}), "cannot be read"),
        (record({"src/.env": "SIM = xcelium"}), "simulates with xcelium"),
        (record(outputs={"verif/test_x.py": ""}), "may write only Verilog"),
        (record({"rtl/flip.sv": ""}), "outside the harness"),
        (
            record(
                {
                    "docker-compose.yml": COMPOSE.replace("image: __OSS_SIM_IMAGE__", "build: ."),
                    "Dockerfile": "FROM __OSS_SIM_IMAGE__\nRUN pip install x\nRUN apt-get install y",
                }
            ),
            "needs more than Python packages: RUN apt-get install y",
        ),
        (record(compose("no-such-tool")), "no-such-tool: not found"),
        (record({"src/checks.py": "import no_such_package"}), "No module named 'no_such_package'"),
    ],
)
def test_what_cannot_run_says_why_and_is_not_the_designs_failure(load, fresh, row, reason):
    suite, problem = load(row)
    caveat, result = suite.caveat(problem, fresh), suite.score(problem, GOOD, fresh)
    assert (caveat.kind, result.passed, result.failure) == ("cannot-run", False, "cannot-run")
    assert reason in caveat.reason
    assert reason in result.detail


def test_a_harness_that_asserts_nothing_is_found_once(load, fresh, monkeypatch, make_design, tmp_path):
    suite, problem = load(record({"src/checks.py": CHECKS.replace("assert", "_ =")}))
    assert suite.caveat(problem, fresh).kind == "passes-a-stub"
    monkeypatch.delattr(surveying, "run_harness")
    assert suite.caveat(problem, fresh).kind == "passes-a-stub"
    (oracle,) = suite.oracles(problem, tmp_path, fresh).extra
    check = oracle.check(make_design(GOOD))
    assert (check.status, check.vouches) == ("pass", False)


def test_a_harness_that_only_waits_is_found_by_a_moving_stub(load, fresh, monkeypatch):
    waits = """
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge

@cocotb.test()
async def waits(dut):
    cocotb.start_soon(Clock(dut.tick, 2, "ns").start())
    await RisingEdge(dut.tick)
    while dut.done.value == 1:
        await RisingEdge(dut.tick)
    while dut.done.value == 0:
        await RisingEdge(dut.tick)
"""
    monkeypatch.setattr(surveying, "_CPU_SECONDS", 2)
    suite, problem = load(record({"src/checks.py": waits}))
    assert "only flip every 16 cycles" in suite.caveat(problem, fresh).reason


def test_a_harness_that_rejects_stubs_vouches_as_an_oracle(load, fresh, make_design, tmp_path):
    suite, problem = load(record())
    assert suite.caveat(problem, fresh) is None
    (oracle,) = suite.oracles(problem, tmp_path, fresh).extra
    assert oracle.check(make_design(GOOD)).vouches
    wrong = oracle.check(make_design(GOOD.replace("~a", "a")))
    assert (wrong.status, wrong.detail) == ("fail", "AssertionError: wrong for 0")


def test_a_harness_for_a_module_that_nothing_names_is_flawed(load, fresh):
    suite, problem = load(record(compose("false") | {"src/.env": "TOPLEVEL = secret"}))
    caveat = suite.caveat(problem, fresh)
    assert caveat.kind == "flawed"
    assert "a module secret, which its prompt does not ask for" in caveat.reason


def test_a_problem_holds_nothing_of_the_harness_or_the_solution(load):
    _, problem = load(record())
    _, other = load(record({"src/.env": "TOPLEVEL = secret"}, outputs={"rtl/flip.sv": "other"}))
    assert problem == other
    assert (problem.top, problem.spec) == ("flip", "Invert {every} bit.")


def test_prompts_are_the_official_ones(load):
    context = {"docs/a.md": "Notes", "rtl/part.sv": "module part; endmodule"}
    _, problem = load(record(context=context))
    assert problem.prompt.startswith(
        "\nConsider the following content for the file docs/a.md:\n```\nNotes\n```\n"
    )
    assert "this request: Invert {every} bit.\nPlease" in problem.prompt
    assert problem.prompt.endswith("saved directly to: rtl/flip.sv.\n")
    assert "structure.\n\nYou are solving a 'Specification to RTL" in problem.system
    assert "JSON" not in problem.system
    assert "Notes" in problem.spec
    assert list(problem.given) == ["rtl/part.sv"]
    _, problem = load(record(outputs=SEVERAL.outputs, category="cid016"))
    assert problem.prompt.endswith("Name the files as: ['rtl/a.sv', 'rtl/b.sv'].\n")
    assert "the bug.\n\nProvide the response in one of the following JSON schemas: \n{" in problem.system


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("text\n```verilog\nfirst\n```\n```\nsecond\n```", "first\n"),
        ("```\nno language\n```", "\nno language\n"),
        ("  bare \n", "bare"),
        ("```verilog\ncut short", "```verilog\ncut short"),
    ],
)
def test_one_file_is_the_first_fenced_block(answer, code):
    assert parse_answer(Task("t", 3, False, outputs={"rtl/a.sv": ""}), answer) == {"rtl/a.sv": code}


@given(st.text().filter(lambda text: "`" not in text), st.text())
def test_files_survive_being_an_answer_and_no_others_appear(text, name):
    one = Task("t", 3, False, outputs={"rtl/a.sv": ""})
    assert parse_answer(one, as_answer(one, {"rtl/a.sv": text})) == {"rtl/a.sv": text}
    files = parse_answer(SEVERAL, as_answer(SEVERAL, {name: text, "rtl/a.sv": text, "x.py": text}))
    assert files["rtl/a.sv"] == text
    assert files.keys() <= {"rtl/a.sv", "rtl/b.sv", "rtl/c.sv"}


@given(st.recursive(st.none() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_json_of_another_shape_writes_nothing(value):
    assert parse_answer(SEVERAL, json.dumps({"code": value})) == {}


def test_env_files_are_read_as_compose_reads_them():
    text = "A   = /x /y  \r\n# B = 1\n\nC='a # b'\nD = 1 # note\nexport E=\n"
    assert read_env(text) == {"A": "/x /y", "C": "a # b", "D": "1", "E": ""}


def test_the_benchmarks_own_answer_format(load, tmp_path):
    suite, problem = load(record())
    path = tmp_path / "answers.jsonl"
    path.write_text(2 * (json.dumps({problem.id: {"output": {"rtl/flip.sv": GOOD}}}) + "\n"))
    assert suite.read_answers(path) == {problem.id: [suite.reference(problem)] * 2}
    path.write_text(json.dumps({"id": problem.id, "completion": GOOD}))
    assert suite.read_answers(path) is None


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (record({"../up.py": ""}), "the name '../up.py' leads out of the problem's folder"),
        (record(context={"/abs.sv": ""}), "the name '/abs.sv' leads out"),
        (record(outputs={"rtl/../../x.sv": ""}), "leads out"),
        (record() | {"id": "a/b"}, "the id 'a/b' is a path"),
        ({"id": "a"}, "is no CVDP problem (it has no 'categories'); pass --data"),
    ],
)
def test_bad_data_is_refused(load, row, words):
    with pytest.raises(CannotJudge, match=re.escape(words)):
        load(row)


def test_a_folder_must_name_one_file(load, tmp_path):
    load(record())
    assert Cvdp(tmp_path).variant == "set"
    (tmp_path / "other.jsonl").touch()
    with pytest.raises(CannotJudge, match=r"holds other\.jsonl, set\.jsonl; pass --data with one CVDP file"):
        Cvdp(tmp_path)


def test_the_data_is_downloaded_once(load, tmp_path, monkeypatch):
    suite, _ = load(record())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            monkeypatch.setenv("no_proxy", "*")
            monkeypatch.setattr(dataset, "URL", f"http://127.0.0.1:{server.server_port}/set.jsonl")
            assert Cvdp.fetch(tmp_path / "cache").digest == suite.digest
            (tmp_path / "set.jsonl").unlink()
            assert Cvdp.fetch(tmp_path / "cache").digest == suite.digest
            with pytest.raises(CannotJudge, match=r"could not fetch .*; pass --data with a JSONL file"):
                Cvdp.fetch(tmp_path / "empty")
        finally:
            server.shutdown()


@pytest.mark.skipif("CASSRTL_TEST_DATA" not in os.environ, reason="needs the published data")
def test_the_published_example_passes_and_a_broken_one_fails(settings):
    name = "cvdp/cvdp_v1.1.0_example_nonagentic_code_generation_no_commercial_with_solutions.jsonl"
    suite = Cvdp(Path(os.environ["CASSRTL_TEST_DATA"], name))
    (problem,) = suite.problems
    solution = suite.reference(problem)
    assert suite.score(problem, solution, settings).passed
    assert suite.score(problem, solution.replace("^", "~^"), settings).failure == "test"
