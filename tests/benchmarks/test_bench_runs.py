import json
import os
import signal
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cass_agent
from cass_bench.benchmark import Caveat
from cass_bench.journal import Journal
from cass_bench.methods import Method, random_like
from cass_bench.solutions import read_solutions
from cass_steering import ModelCard, ModelError, Profile
from cass_verify.verdict import CannotJudge

PROFILE = Profile.random(ModelCard("scripted", "0", layers=2, heads=2, head_size=8))


def solved(report, method="base"):
    return [int(name[4:7]) for name, passed in report["methods"][method]["results"].items() if any(passed)]


def test_one_sample_is_greedy_and_everything_is_kept(bench, scripted, solver, tmp_path):
    model = scripted(solver(1, 3, 4))
    report = bench(model)
    base = report["methods"]["base"]
    assert (report["benchmark"], report["problems"], solved(report)) == ("verilogeval", 6, [1, 3, 4])
    assert (base["pass_at"], base["failures"]) == ({"1": 0.5}, {"R": 3})
    assert {half: rates["solved"] for half, rates in base["halves"].items()} == {"odd": 2, "even": 1}
    assert {(r.sampling.temperature, r.sampling.max_tokens) for r in model.requests} == {(0, 1024)}
    assert base["tokens"] == sum(len(f"{r.prompt} {model.answer(r.prompt)}".split()) for r in model.requests)
    with Journal(tmp_path / "run") as journal:
        entry = journal.entries["base", "Prob002_add"]
    assert entry.prompt in [request.prompt for request in model.requests]
    assert entry.samples[0].answer == model.answer(entry.prompt)
    assert "Mismatches: 16 in 16" in entry.samples[0].score.log
    assert json.loads((tmp_path / "run" / "report.json").read_text()) == report


def test_methods_share_prompts_and_seeds_whatever_else_is_run(bench, scripted, solver, tmp_path):
    both, alone = scripted(solver(1)), scripted(solver(1))
    report = bench(both, Method("base", 5, 7), Method("steered", 5, 7, PROFILE))
    bench(alone, Method("base", 5, 7), folder=tmp_path / "alone", patterns=["Prob005*"])
    plain, steered = (
        {(r.prompt, r.sampling) for r in both.requests if r.profile == p} for p in (None, PROFILE)
    )
    assert plain == steered > {(r.prompt, r.sampling) for r in alone.requests}
    assert len({sampling.seed for _, sampling in plain}) == 30
    assert {(sampling.temperature, sampling.top_p) for _, sampling in plain} == {(0.85, 0.95)}
    assert list(report["methods"]["base"]["pass_at"]) == ["1", "5"]
    assert report["methods"]["steered"]["settings"]["profile"] == PROFILE.id


def test_methods_take_each_problem_together_so_that_its_prompt_is_read_once(bench, scripted, solver):
    model = scripted(solver(1))
    bench(model, Method("base"), Method("steered", profile=PROFILE))
    assert [request.profile for request in model.requests] == [None, PROFILE] * 6
    assert [r.prompt for r in model.requests[::2]] == [r.prompt for r in model.requests[1::2]]


def test_the_random_control_is_as_large_as_its_profile_and_points_elsewhere():
    control = random_like(PROFILE, 1)
    heads = np.random.default_rng(0).standard_normal((2, 5, 16))
    real, other = (p.bias[:, None] + heads @ p.read @ p.write for p in (PROFILE, control))
    np.testing.assert_allclose(np.linalg.norm(other, axis=-1), np.linalg.norm(real, axis=-1), rtol=1e-5)
    assert abs((real * other).sum() / (real * real).sum()) < 0.4
    assert control == random_like(PROFILE, 1) != random_like(PROFILE, 2)


def test_a_method_can_be_added_later_and_is_set_against_base(bench, scripted, solver):
    first = bench(scripted(solver(1, 2)))
    model = scripted(solver(2, 3, 4))
    report = bench(model, Method("base"), Method("steered", profile=PROFILE))
    assert len(model.requests) == 6
    assert report["methods"]["base"] == first["methods"]["base"]
    against = report["methods"]["steered"]["against_base"]
    assert (against["fixed"], against["broken"]) == (["Prob003_add", "Prob004_add"], ["Prob001_add"])


def test_a_finished_run_loads_no_model(bench, scripted, solver):
    assert bench(scripted(solver(1))) == bench(None)


KILLED = """
import os, signal, sys
from pathlib import Path
from cass_bench.methods import Method
from cass_bench.runner import run
from cass_bench.solutions import read_solutions
from cass_bench.verilogeval import VerilogEval
from cass_bench.worker import Plan
from cass_verify.settings import Settings
from cass_verify.toolchain import Toolchain

def die(stage, done, total):
    if (stage, done) == ("solutions", 2):
        os.kill(os.getpid(), signal.SIGKILL)

data, cache, folder = map(Path, sys.argv[1:])
benchmark = VerilogEval(data)
method = Method("solutions", answers=read_solutions("reference", benchmark))
run(Plan(benchmark, [method], Settings(Toolchain(cache))), folder, progress=die)
"""


def test_a_killed_run_keeps_what_it_finished(bench, tiny, verilogeval_data, settings, tmp_path):
    paths = (verilogeval_data, settings.toolchain.cache, tmp_path / "run")
    assert subprocess.run([sys.executable, "-c", KILLED, *paths]).returncode == -signal.SIGKILL
    stages = []
    method = Method("solutions", answers=read_solutions("reference", tiny))
    report = bench(None, method, progress=lambda *stage: stages.append(stage))
    assert [done for stage, done, _ in stages if stage == "solutions"] == [2, 3, 4, 5, 6]
    assert solved(report, "solutions") == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("torn", [0, 1, 200, -1])
def test_a_line_cut_short_is_done_again_and_the_totals_add_up(bench, scripted, solver, tmp_path, torn):
    whole = bench(scripted(solver(1, 4)))["methods"]["base"]
    path = tmp_path / "run" / "results.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    kept = [json.dumps(json.loads(line) | {"seconds": 100.0}) + "\n" for line in lines[:3]]
    path.write_text("".join(kept) + lines[3][:torn])
    model = scripted(solver(1, 4))
    resumed = bench(model)["methods"]["base"]
    assert len(model.requests) == 3
    assert resumed["seconds"] >= 300
    assert resumed | {"seconds": 0} == whole | {"seconds": 0}
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 6


def test_an_unfinished_method_has_no_score(bench, scripted, solver, tmp_path):
    bench(scripted(solver(1)))
    path = tmp_path / "run" / "results.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    report = bench(scripted(solver(1)), Method("steered", profile=PROFILE))
    assert (list(report["methods"]), report["unfinished"]) == (["steered"], {"base": 2})


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (Method("base", seed=1), {}, "seed 0, not 1; restore that, or change -o"),
        (Method("base", samples=2), {}, "samples 1, not 2 for base"),
        (Method("steered", profile=PROFILE), {"model": {"model": "other"}}, "model scripted, not other"),
        (Method("base"), {"patterns": ["Prob001*"]}, "other problems"),
    ],
)
def test_changed_settings_are_refused(bench, scripted, solver, tmp_path, method, options, message):
    bench(scripted(solver(1)))
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    with pytest.raises(CannotJudge, match=f"was run with {message}"):
        bench(scripted(solver(1)), method, **options)
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}


def test_a_run_that_failed_to_start_binds_no_settings(bench, scripted, solver):
    def refuse(prompt):
        raise ModelError("no such model")

    with pytest.raises(ModelError):
        bench(scripted(refuse), model={"model": "misspelt"})
    assert bench(scripted(solver(1)))["settings"]["model"] == "scripted"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("report.md", "mine", "holds files that are not a benchmark run"),
        ("run.json", "[1]", "holds files that are not a benchmark run"),
        ("run.json", '{"format": "cassrtl-bench", "version": 9}', "has version 9, not 1"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(bench, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CannotJudge, match=message):
        bench(None, folder=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_two_runs_cannot_share_a_folder(bench, tmp_path):
    with Journal(tmp_path / "run"), pytest.raises(CannotJudge, match="another run is using"):
        bench(None)


def test_scoring_goes_on_while_the_model_writes(bench, scripted, solver):
    model = scripted(solver(1, 2, 3, 4, 5, 6))
    submit, held = model.submit, []

    def hold_the_first(requests):
        jobs = submit(requests)
        if held:
            return jobs
        held.extend([Future(), jobs[0].future.result()])
        return [SimpleNamespace(future=held[0])]

    def release(stage, done, total):
        if (stage, done) == ("base", 5):
            held[0].set_result(held[1])

    model.submit = hold_the_first
    assert len(solved(bench(model, progress=release))) == 6


def test_what_cannot_run_or_fit_is_never_put_to_the_model(
    bench, tiny, scripted, solver, monkeypatch, tmp_path
):
    caveats = {
        "Prob001_add": Caveat("cannot-run", "needs a licence"),
        "Prob002_add": Caveat("passes-a-stub", ""),
    }
    monkeypatch.setattr(tiny, "caveat", lambda problem, settings: caveats.get(problem.id))
    model = scripted(solver(1, 2, 3))
    report = bench(model)
    assert (solved(report), len(model.requests)) == ([2, 3], 5)
    assert report["methods"]["base"]["without_stub_passers"]["pass_at"] == {"1": pytest.approx(1 / 5)}
    model.context_length = 10
    failures = bench(model, folder=tmp_path / "short")["methods"]["base"]["failures"]
    assert (failures, len(model.requests)) == ({"too-long": 5, "cannot-run": 1}, 5)


def test_a_pattern_that_matches_nothing_is_an_error(bench):
    with pytest.raises(
        CannotJudge, match=r"--problems Prob9\* matches no problem; ids look like Prob001_add"
    ):
        bench(None, patterns=["Prob001*", "Prob9*"])


def test_solutions_score_only_their_own_ids(bench, tiny, design, tmp_path):
    rows = [("Prob002_add", design(2)), ("Prob005_add", "// \u2028"), ("Prob002_add", f"```\n{design(3)}```")]
    lines = (json.dumps({"id": name, "completion": text}, ensure_ascii=False) for name, text in rows)
    (tmp_path / "a.jsonl").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    report = bench(None, Method("solutions", answers=read_solutions(str(tmp_path / "a.jsonl"), tiny)))
    assert report["methods"]["solutions"]["results"] == {"Prob002_add": [True, False], "Prob005_add": [False]}
    assert (report["problems"], report["methods"]["solutions"]["pass_at"]) == (2, {"1": 0.25})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no answers"),
        ('{"id": "Prob001_add", "completion": ""}\nmodule', "a.jsonl:2 is not JSON"),
        ('{"id": "Prob001_add", "completion": null}', 'a.jsonl:1 has no text under "completion"'),
        ('{"id": "other", "completion": ""}', "answers other, which is not in spec-to-rtl"),
    ],
)
def test_bad_solutions_are_named(tiny, tmp_path, text, message):
    (tmp_path / "a.jsonl").write_text(text)
    with pytest.raises(CannotJudge, match=message):
        read_solutions(str(tmp_path / "a.jsonl"), tiny)


def agent(name, max_tokens=20_000):
    return Method(name, budget=cass_agent.Budget(candidates=2, rounds=2, max_tokens=max_tokens))


def test_the_blind_agent_cannot_reach_the_testbench_or_the_reference(
    bench, tiny, scripted, solver, monkeypatch
):
    tasks, start = [], cass_agent.Run
    monkeypatch.setattr(cass_agent, "Run", lambda task, *rest: tasks.append(task) or start(task, *rest))
    monkeypatch.setattr(tiny, "oracles", lambda *_: pytest.fail("the blind agent asked for the oracles"))
    model = scripted(solver(1))
    report = bench(model, agent("agent-blind"), patterns=["Prob00[12]*"])
    assert solved(report, "agent-blind") == [1]
    assert [(t.oracles.testbenches, t.oracles.reference, t.oracles.extra, t.given) for t in tasks] == [
        ((), None, (), ())
    ] * 2
    assert not any(word in r.prompt for r in model.requests for word in ("secret", "Mismatches", "RefModule"))


def test_the_agent_has_the_testbench_and_leaves_the_users_store_alone(bench, scripted, solver, tmp_path):
    report = bench(scripted(solver(1)), agent("agent"), patterns=["Prob00[12]*"])
    assert solved(report, "agent") == [1]
    assert report["methods"]["agent"]["settings"]["max_tokens"] == 20_000
    with Journal(tmp_path / "run") as journal:
        (right,), (wrong,) = (journal.entries["agent", f"Prob00{n}_add"].samples for n in (1, 2))
    assert right.finish.startswith("verified")
    assert wrong.finish.startswith("failed")
    assert "Drive y with a plus 2" in json.dumps(wrong.attempts)
    assert not Path(os.environ["CASSRTL_HOME"]).exists()


def test_a_problem_that_the_agent_refuses_fails_alone(bench, scripted, solver):
    report = bench(scripted(solver(1)), agent("agent", max_tokens=5), patterns=["Prob00[12]*"])
    assert report["methods"]["agent"]["failures"] == {"no-design": 2}
