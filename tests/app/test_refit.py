"""`refit`, end to end on a tiny random model."""

import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import cassrtl
from cass_agent.profiles import Profiles
from cass_agent.questions import Question, score
from cass_agent.refresh import arena, challengers, refit, schedule
from cass_agent.samples import StoredSpec, _digest
from cass_steering import ModelError, Sampling
from cassrtl import places, refreshing
from cassrtl.config import Config
from cassrtl.models import open_engine

pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def solve(scripted, tmp_path, model):
    """Runs so many new specs of one side, each with a wrong answer and then a right one."""
    numbers = iter(range(1, 250))
    (tmp_path / "tb.sv").write_text(
        "module tb; parameter K = 0; reg [7:0] a = 3; wire [7:0] y; add u (.a, .y);"
        'initial begin #1 if (y !== a + K) $error("wrong"); $finish; end endmodule'
    )

    def run(count, held_out=False):
        results = []
        while len(results) < count:
            spec = f"module add (input [7:0] a, output [7:0] y);\n\ny is a plus {(n := next(numbers))}."
            if StoredSpec(_digest(spec), None).held_out == held_out:
                answers = iter([f"\nassign y = a - {n};\nendmodule", f"\nassign y = a + {n};\nendmodule"])
                generator = scripted(lambda _, answers=answers: next(answers))
                generator.name = model
                options = {"generator": generator, "candidates": 1, "edits": 0, "param": {"K": n}}
                results.append(cassrtl.generate(spec, testbench=tmp_path / "tb.sv", **options))
        return results

    return run


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    for module in (schedule, refit):
        monkeypatch.setattr(module, "DUE", 4)
    monkeypatch.setattr(arena, "_LIBRARY_TASKS", 2)
    monkeypatch.setattr(challengers, "_LIBRARY_GROUPS", 3)


def test_with_too_few_samples_no_model_is_loaded(invoke):
    for force in ([], ["--force"]):
        told = invoke("refit", "--model", "never/loaded", *force, "--json")
        assert (told["outcome"], told["challenger"]) == ("too-few-samples", None)


def test_force_fits_on_one_run_and_the_trial_still_decides(invoke, model, solve):
    solve(1, held_out=True)
    assert invoke("refit", "--model", model, "--json")["outcome"] == "too-few-samples"
    told = invoke("refit", "--model", model, "--force", "--json")
    assert (told["outcome"], told["reason"][:16]) == ("kept", "0 solved specs a")
    assert invoke("profile", "use", told["challenger"], "--json") == {"active": told["challenger"]}


def test_a_challenger_is_promoted_only_if_it_wins_and_goes_with_the_run_that_taught_it(
    invoke, model, solve, monkeypatch
):
    def active():
        return [entry.id for entry in Profiles(places.home()).of_model(model, None) if entry.active]

    solve(18, held_out=True)
    taught = solve(4)
    assert [result.refit_due for result in taught] == [False, False, False, True]
    told = invoke("refit", "--model", model, "--json")
    assert (told["outcome"], active()) == ("kept", [])
    assert [trial["tasks"] for trial in told["evidence"]["challengers"].values()] == [18]
    assert {entry.method for entry in Profiles(places.home()).of_model(model, None)} == {"tuned", "cass"}
    assert invoke("refit", "--model", model, "--json")["outcome"] == "too-few-samples"

    # The tiny model learns nothing, so from here its scores are given: the last profile solves all.
    def scores(_self, _stage, questions, profiles):
        return [{each.id: [profile is profiles[-1]] for each in questions} for profile in profiles]

    monkeypatch.setattr(arena.Arena, "_score", scores)
    monkeypatch.setattr(refit, "_CLOSED_FORM", 99)
    with monkeypatch.context() as patch:
        patch.setattr(arena.Arena, "_on_library", lambda *_: [{"t": [True]}, {"t": [False]}])
        assert invoke("refit", "--model", model, "--force", "--json")["outcome"] == "kept"
    told = invoke("refit", "--model", model, "--force", "--json")
    assert (told["outcome"], active()) == ("promoted", [told["challenger"]])
    assert f"promoted   {'#' * 40} 18 of 18" in invoke("profile", "show")

    invoke("runs", "delete", taught[0].run)
    assert not places.store().cache.exists()
    assert solve(1, held_out=True)[0].refit_due
    told = invoke("refit", "--model", model, "--json")
    assert (told["outcome"], active()) == ("too-few-samples", [])
    assert "has been deleted" in told["reason"]


def test_the_heat_sends_on_the_challenger_that_solves_more(monkeypatch):
    monkeypatch.setattr(arena.Arena, "_score", lambda *given: [{"a": [name == "good"]} for name in given[-1]])
    heat = arena.Arena(None, None, None).heat
    assert (heat(["poor", "good"], {}), heat(["poor", "also poor"], {})) == ("good", "poor")


def test_watching_gives_way_to_a_run(model, solve, monkeypatch):
    monkeypatch.setattr(refreshing, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(refit, "_CLOSED_FORM", 99)
    solve(4)
    stop, steps, begun = threading.Event(), [], threading.Event()
    record = places.store().reserve()

    def progress(stage, done, total):
        if not steps:
            record.begin("m", "m", None, "the user's next spec", {})
            begun.set()
        steps.append(stage)

    watcher = threading.Thread(
        target=refreshing.watch, args=(Config(model), stop, lambda _: stop.set(), progress)
    )
    watcher.start()
    with closing(record):
        assert begun.wait(120)
        time.sleep(1)
        held_at = len(steps)
    watcher.join(120)
    assert (held_at, steps[-1]) == (1, "tuning")
    assert [decision.outcome for decision in Profiles(places.home()).decisions(model)] == ["kept"]


def test_a_model_folder_has_one_name_however_it_is_written(model, monkeypatch):
    monkeypatch.chdir(Path(model).parent)
    monkeypatch.setenv("HOME", str(Path(model).parent))
    name = Path(model).name
    spellings = (name, f"./{name}/", f"~/{name}", Path(name))
    assert {Config.load(model=spelling).model for spelling in spellings} == {str(model)}
    assert Config.load(model="some/hub-id").model == "some/hub-id"


def test_a_trial_that_loses_its_model_decides_nothing(model):
    question = Question("q", "prompt", [Sampling(max_tokens=400)], lambda _: False)
    with open_engine(Config(model)) as engine, pytest.raises(ModelError, match="closed while"):
        score(engine, [question] * 8, [None], lambda done, total: engine.close())
