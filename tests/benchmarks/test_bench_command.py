import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cass_bench.journal import Journal
from cass_steering import ModelCard, Profile
from cass_verify.verdict import CannotJudge
from cassrtl.commands import bench as command

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def invoke(verilogeval_data, tmp_path):
    def go(*arguments):
        words = ["verilogeval", "--data", verilogeval_data, "-o", tmp_path / "run", *arguments]
        return CliRunner().invoke(command.app, list(map(str, words)), catch_exceptions=False).stdout

    return go


def test_solutions_print_one_object_load_no_model_and_write_only_to_the_cache(
    verilogeval_data, settings, tmp_path
):
    script = """import atexit, sys
from cassrtl.commands.bench import app
atexit.register(lambda: print(sorted({"torch", "langgraph", "ray"} & set(sys.modules)), file=sys.stderr))
app()"""
    cache, work = tmp_path / "cache", tmp_path / "work"
    work.mkdir()
    words = ["verilogeval", "--data", verilogeval_data, "--solutions", "reference", "--json"]
    ran = subprocess.run(
        [sys.executable, "-c", script, *words, "--icarus", settings.toolchain.iverilog()],
        cwd=work,
        env=os.environ | {"CASSRTL_CACHE": str(cache)},
        capture_output=True,
        text=True,
        check=True,
    )
    report = json.loads(ran.stdout)
    assert (report["problems"], report["methods"]["solutions"]["pass_at"]) == (6, {"1": 1.0})
    assert ran.stderr.endswith("solutions: 6 of 6\n[]\n")
    assert Path(report["folder"]).parent == cache / "bench"
    assert not list(work.iterdir())
    assert not Path(os.environ["CASSRTL_HOME"]).exists()


def test_each_method_gets_its_profile_and_budget(invoke, scripted, solver, monkeypatch, tmp_path):
    profile = Profile.random(ModelCard("scripted", "0", layers=2, heads=2, head_size=8))
    profile.save(tmp_path / "profile")
    monkeypatch.setattr(command, "load_generator", lambda config: scripted(solver(1)))
    options = ["--model", "scripted", "--profile", tmp_path / "profile", "--problems", "*1_add"]
    methods = [f"--method={name}" for name in ("base", "three-shot", "steered", "random", "agent")]
    shown = invoke(*options, *methods, "--max-tokens", 5000)
    assert "best of many, testbench in the loop" in shown
    recorded = {name: m["settings"] for name, m in json.loads(invoke(*options, "--json"))["methods"].items()}
    assert [recorded[name]["profile"] for name in ("base", "steered", "agent")] == [None, *[profile.id] * 2]
    assert recorded["random"]["profile"] not in (None, profile.id)
    with Journal(tmp_path / "run") as journal:
        shots = {method: entry.prompt.count("endmodule") for (method, _), entry in journal.entries.items()}
    assert (recorded["three-shot"]["profile"], shots["three-shot"] - shots["base"]) == (None, 3)
    assert recorded["agent"]["max_tokens"] == 5000
    with pytest.raises(CannotJudge, match="the method cass needs a cass profile for scripted"):
        invoke(*options, "--method=cass")
    with pytest.raises(CannotJudge, match=r'with simulation default settings, not \{"timeout": 5'):
        invoke(*options, "--timeout", 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "best"], "there is no method best; the methods are base, three-shot, iti"),
        (
            ["--method", "steered", "--model", "a/b"],
            "the method steered needs a profile for .*; name one with --profile",
        ),
        (["--task", "v3"], "verilogeval has no task v3"),
        (["--workers", "2"], "add --ray ADDRESS"),
        (["--solutions", "absent.jsonl"], "cannot read absent.jsonl"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(invoke, tmp_path, arguments, message):
    with pytest.raises(CannotJudge, match=message):
        invoke(*arguments)
    assert not (tmp_path / "run").exists()


def test_a_real_model_answers(invoke, monkeypatch, tmp_path):
    monkeypatch.setattr("cass_bench.verilogeval.prompts.MAX_TOKENS", 24)
    report = json.loads(invoke("--model", SMALL_MODEL, "--problems", "*[12]_add", "--samples", 2, "--json"))
    with Journal(tmp_path / "run") as journal:
        answers = {sample.answer for entry in journal.entries.values() for sample in entry.samples}
    assert len(answers) > 2
    assert 100 < report["methods"]["base"]["tokens"] < 400
