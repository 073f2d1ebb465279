import asyncio
import json
import os
import signal
import sqlite3
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import pytest

import cassrtl
from cass_agent.store import FORMAT
from cass_verify.verdict import CannotJudge
from cassrtl import generation, places
from cassrtl.config import Config

COUNTER = Path(__file__).parents[2] / "examples" / "counter"
RIGHT = "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n"
WRONG = RIGHT.replace("+ en", "+ 1")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def generate(scripted):
    def run(answer=RIGHT, **options):
        options = {
            "testbench": COUNTER / "tb.sv",
            "generator": scripted(lambda _: answer),
            "rounds": 1,
            "edits": 0,
        } | options
        return cassrtl.generate(COUNTER / "spec.md", candidates=1, **options)

    return run


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir() if not path.name.startswith("."))


def test_the_design_and_its_evidence_are_written(generate):
    result = generate(output="out")
    assert names("out") == ["counter.sv", "report.html", "result.json", "sim.log"]
    assert json.loads(Path("out/result.json").read_text()) == result.to_json()
    assert (result.verdict, result.design, result.candidates) == ("verified", "out/counter.sv", 1)
    assert "0 errors" in Path("out/sim.log").read_text()
    assert cassrtl.verify(result.design, testbench=COUNTER / "tb.sv").verdict == "verified"


def test_without_a_folder_nothing_lands_in_the_working_one(generate):
    result = generate()
    assert list(Path().iterdir()) == []
    assert Path(result.design).read_text() == result.code


def test_it_works_inside_a_running_event_loop(generate):
    async def cell():
        return generate()

    assert asyncio.run(cell()).verdict == "verified"


def test_our_own_files_are_replaced_and_stale_evidence_goes(generate):
    assert generate(WRONG, output="out").verdict == "failed"
    assert "wave.vcd" in names("out")
    assert "<svg" in Path("out/report.html").read_text()
    assert generate(output="out").verdict == "verified"
    assert "wave.vcd" not in names("out")


@pytest.mark.parametrize("edited", [False, True])
def test_a_design_that_is_not_ours_is_never_overwritten(generate, edited):
    Path("out").mkdir()
    if edited:
        generate(output="out")
    Path("out/counter.sv").write_text("mine")
    result = generate(output="out", generator=None, model="never/loaded")
    assert result.verdict == "error"
    assert "out/counter.sv is not ours to overwrite" in result.reason
    assert Path("out/counter.sv").read_text() == "mine"


def test_evidence_steps_around_other_files(generate):
    Path("out").mkdir()
    Path("out/sim.log").write_text("mine")
    assert generate(output="out").verdict == "verified"
    assert Path("out/sim.log").read_text() == "mine"
    assert "sim_2.log" in names("out")


def test_verifying_in_place_keeps_the_design(generate):
    result = generate(output="out")
    assert cassrtl.verify(result.design, testbench=COUNTER / "tb.sv", output="out").verdict == "verified"
    assert Path(result.design).read_text() == result.code
    assert generate(output="out").verdict == "verified"


def test_text_stays_text_in_the_report():
    cassrtl.verify(
        "module m (output y); // </pre><script>alert(1)</script>\nassign y = 0; endmodule", output="out"
    )
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_ctrl_c_leaves_the_best_so_far_and_the_run_resumes(generate, scripted):
    model = scripted(lambda _: WRONG)
    first_round = model.submit

    def submit(requests, on_token):
        if not model.requests:
            return first_round(requests, on_token)
        os.kill(os.getpid(), signal.SIGINT)
        return [SimpleNamespace(future=Future(), cancel=lambda: None)]

    model.submit = submit
    result = generate(generator=model, rounds=3, output="out")
    assert (result.verdict, result.interrupted) == ("failed", True)
    assert "count + 1" in Path("out/counter.sv").read_text()
    store = places.store()
    assert [run.state for run in store.runs()] == ["interrupted"]

    assert generation.resume(result.run, generator=model).code == result.code  # interrupted again, at once

    fresh = scripted(lambda _: RIGHT)
    resumed = generation.resume(result.run, generator=fresh)
    assert (resumed.verdict, resumed.candidates, len(fresh.requests)) == ("verified", 2, 1)
    assert "count + en" in Path("out/counter.sv").read_text()
    assert [c["verdict"] for c in store.record(result.run).read()["candidates"]] == ["failed", "verified"]
    assert [(run.state, run.verdict) for run in store.runs()] == [("done", "verified")]


def test_the_store_is_private_and_forgets_a_deleted_run(generate):
    run = generate().run
    assert (places.home() / "runs").stat().st_mode & 0o077 == 0
    places.store().record(run).delete()
    assert places.store().runs() == []
    assert not any(
        b"counts events" in path.read_bytes() for path in places.home().rglob("*") if path.is_file()
    )


def test_a_store_from_a_newer_release_is_left_alone(generate):
    generate()
    sqlite3.connect(places.home() / "runs" / "runs.db").execute(f"PRAGMA user_version = {FORMAT + 1}").close()
    assert "from a newer cassrtl" in generate().reason


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("gone.md", {}, "cannot read gone.md"),
        (" \n", {}, "is empty"),
        ("A counter.\n", {"testbench": "gone.sv"}, "cannot read gone.sv"),
        ("A counter.\n", {"candidates": 0}, "--candidates is 0"),
        ("A counter.\n", {"top": "no good"}, "cannot be a module's name"),
        ("A counter.\n", {"param": "W"}, "is not NAME=VALUE"),
        ("A counter.\n", {"icarus": "/no/iverilog"}, "is not an iverilog"),
        ("A counter.\n", {"colour": "red"}, "there is no option colour"),
    ],
)
def test_bad_input_is_found_before_the_model_loads(spec, options, cause):
    result = cassrtl.generate(spec, model="never/loaded", **options)
    assert result.verdict == "error"
    assert cause in result.reason


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "tb.sv",
            (COUNTER / "tb.sv").read_text().replace("errors = 0;", "errors = 0"),
            "does not compile: tb.sv:4",
        ),
        ("tb.sv", (COUNTER / "tb.sv").read_text().replace(".en,", ".enable(en),"), "the spec does not list"),
        ("test_counter.py", "import cocotb, no_such_module", "cannot be imported"),
    ],
    ids=["syntax", "ports", "cocotb"],
)
def test_so_is_a_broken_testbench(generate, name, text, cause):
    Path(name).write_text(text)
    assert cause in generate(testbench=name, generator=None, model="never/loaded").reason


def test_options_outrank_the_projects_file_which_outranks_the_users():
    places.user_config().parent.mkdir(parents=True)
    places.user_config().write_text('seed = 1\nrounds = 1\ncandidates = 1\npython = "env/python"')
    Path("cassrtl.toml").write_bytes(
        b"\xef\xbb\xbfrounds = 2\r\ncandidates = 2\r\nmax-tokens = 9\r\nparam = {W = 4}"
    )
    config = Config.load(candidates=3, seed=None)
    assert (config.seed, config.rounds, config.candidates, config.max_tokens) == (1, 2, 3, 9)
    assert config.python == places.user_config().parent / "env/python"
    assert config.settings().parameters == {"W": "4"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('icarus = "./evil"', "may not name a program"),
        ('base-url = "http://localhost:1"', "may not name a program or a server"),
        ('seed = "one"', "of type int"),
        ("seed =", "not valid TOML"),
    ],
)
def test_a_bad_project_file(text, cause):
    Path("cassrtl.toml").write_text(text)
    with pytest.raises(CannotJudge, match=cause):
        Config.load()
