"""The store of samples, and the rule of the trial. No model is needed."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
import weakref
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import cassrtl
from cass_agent import Attempt, store
from cass_agent.fixing.draft import Draft
from cass_agent.profiles import Decision, Profiles
from cass_agent.refresh import cases
from cass_agent.refresh.cases import Case
from cass_agent.refresh.schedule import DUE, MAX_FITTED, Schedule
from cass_agent.refresh.trial import RISK, against, is_behind, threshold
from cass_agent.snapshot import Snapshot
from cass_steering import ModelCard, Profile
from cass_verify.source import Edit
from cass_verify.verdict import CannotJudge
from cassrtl import generation, places

EXAMPLES = Path(__file__).parents[2] / "examples"
RIGHT = "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n"
WRONG = RIGHT.replace("+ en", "+ 1")
CARD = ModelCard("m", "0", layers=2, heads=2, head_size=8)


@pytest.fixture
def generate(scripted):
    def run(*answers, **options):
        left = iter(answers)
        options = {"testbench": EXAMPLES / "counter/tb.sv", "rounds": len(answers), "edits": 0} | options
        model = scripted(lambda _: next(left))
        return cassrtl.generate(EXAMPLES / "counter/spec.md", generator=model, candidates=1, **options)

    return run


def test_only_the_users_oracles_label_and_a_design_counts_once(generate):
    samples = places.store().samples
    generate(RIGHT, testbench=None)
    generate("\nnonsense")
    assert samples.count() == 0
    first = generate(WRONG, RIGHT).run
    second = generate(RIGHT.replace(" ? ", "  ?  ")).run
    assert (samples.count(), len(samples.specs())) == (2, 1)
    places.store().record(first).delete()
    assert samples.count() == 1
    places.store().record(second).delete()
    assert (samples.count(), samples.examples()) == (0, [])


def test_no_record_leaves_no_trace_in_the_store(generate, tmp_path):
    result = generate(RIGHT, no_record=True, output=tmp_path)
    assert (result.verdict, result.run) == ("verified", None)
    assert not places.home().exists()


@pytest.mark.parametrize("kind", ["verilog", "cocotb"])
def test_stored_oracles_judge_after_the_users_files_are_gone(generate, settings, scripted, tmp_path, kind):
    work = tmp_path / "work"
    (work / "inc").mkdir(parents=True)
    if kind == "verilog":
        (work / "inc/steps.svh").write_text("`define NONE 0\n")
        (work / "helper.sv").write_text("module helper; endmodule")
        text = (EXAMPLES / "counter/tb.sv").read_text().replace("errors = 0;", "errors = `NONE; helper h ();")
        (testbench := work / "tb.sv").write_text(f'`include "steps.svh"\n{text}')
    else:
        (work / "steps.py").write_text("STEPS = [(1, 0, 0), (0, 1, 1), (0, 0, 1)]")
        (testbench := work / "test_counter.py").write_text("""
import cocotb
from cocotb.triggers import Timer
from steps import STEPS
@cocotb.test()
async def counts(dut):
    for dut.rst.value, dut.en.value, count in STEPS:
        for dut.clk.value in (0, 1):
            await Timer(1, "ns")
        assert dut.count.value == count
""")
    assert generate(WRONG, RIGHT, testbench=testbench, include=work / "inc").verdict == "verified"
    shutil.rmtree(work)
    samples = places.store().samples
    [labelled] = samples.labelled(samples.specs()).values()
    group = Case(labelled, tmp_path / "again", settings, scripted(str)).group
    assert (group.right, group.wrong) == ((f"{RIGHT}```",), (f"{WRONG}```",))

    labelled.right[:], labelled.wrong[:] = labelled.wrong[:], labelled.right[:]
    assert Case(labelled, tmp_path / "swapped", settings, scripted(str)).group is None


def test_a_stored_design_is_cut_at_its_header_while_its_tree_is_alive(
    generate, settings, scripted, tmp_path, monkeypatch
):
    """A node of a tree that has been freed gives offsets that are wrong only now and then."""
    generate(RIGHT)
    samples = places.store().samples
    [labelled] = samples.labelled(samples.specs()).values()
    case, drafts, after = Case(labelled, tmp_path, settings, scripted(str)), weakref.WeakSet(), Edit.after

    def tracked(*given):
        drafts.add(draft := Draft(*given))
        return draft

    monkeypatch.setattr(cases, "Draft", tracked)
    monkeypatch.setattr(Edit, "after", lambda *given: after(*given) if drafts else pytest.fail("freed"))
    assert case.answers(labelled.right) == [f"{RIGHT}```"]


def add_run(spec, designs=("right",), size=0, solved=True):
    with closing(places.store().reserve()) as record:
        record.begin("m", "m", None, spec, {})
        record.store.samples.keep_oracles(record.id, Snapshot(spec, {}, {"/tb.sv": bytes(size)}))
        for number, design in enumerate(designs, 1):
            verdict = (
                {"verdict": "verified"} if solved else {"verdict": "failed", "failed_check": "testbench"}
            )
            record.add(Attempt(number, 1, "sample", None, code=design, **verdict))
        record.finish({"verdict": "verified"})
    return record.id


def test_no_one_spec_makes_a_refit_due_and_its_cost_follows_what_is_new():
    runs = places.store()
    for n in range(DUE + 1):
        add_run("one spec" + " " * n, [f"design {n} {k}" for k in range(3)])
    [labelled] = runs.samples.labelled(runs.samples.specs()).values()
    assert (len(labelled.right), Schedule(runs, "m").is_due()) == (2, False)
    for n in range(120):
        add_run(f"spec {n}")
    first = Schedule(runs, "m").select()
    assert Schedule(runs, "m").is_due()
    assert len(first.fitted) == MAX_FITTED
    assert first.tried and not {*first.tried} & {*first.fitted}
    Profiles(runs.home).decide("m", Decision("kept", None, "", through=first.through), ())
    assert (Schedule(runs, "m").is_due(), len(Schedule(runs, "m").select().fitted)) == (False, DUE)


def test_a_trial_takes_only_specs_that_were_solved():
    for n in range(30):
        add_run(f"spec {n}", solved=n < 15)
    held_out = [spec for spec in places.store().samples.specs() if spec.held_out]
    tried = Schedule(places.store(), "m").select().tried
    assert tried == [spec for spec in held_out if spec.solved_at]
    assert 0 < len(tried) < len(held_out)


@pytest.mark.parametrize("since", ["nothing", "behind", "deleted", "another active"])
def test_tuning_goes_on_from_a_challenger_that_is_still_in_the_running(since):
    runs, profiles = places.store(), Profiles(places.home())
    run = add_run("spec")
    challenger, other = (replace(Profile.random(CARD, seed=n), method="tuned") for n in range(2))
    decision = Decision("kept", challenger.id, "", evidence={"behind": since == "behind"})
    profiles.decide("m", decision, [(challenger, 1, {runs.samples.specs()[0].digest: run})])
    if since == "deleted":
        runs.record(run).delete()
    elif since == "another active":
        profiles.add(other, 1, {})
        profiles.use(profiles.entry(other.id))
    schedule = Schedule(runs, "m")
    expected = {"nothing": challenger.id, "another active": other.id}.get(since)
    assert (schedule.start and schedule.start.id) == expected
    assert (len(schedule.learned), schedule.is_tainted()) == (since == "nothing", False)


def test_past_its_size_the_oldest_samples_go_and_the_runs_stay(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 1 << 20)
    ids = [add_run(f"spec {n}", size=300_000) for n in range(8)]
    runs = places.store()
    assert [runs.record(run).read()["samples"] for run in ids] == [0] * 5 + [1] * 3
    assert (runs.home / "runs/runs.db").stat().st_size < 1.4 * (1 << 20)


def promotions(gain, teams):
    """Of teams that each hold up to 12 trials, of challengers whose answers are right `gain` more often."""
    rng, promoted = random.Random(0), 0

    def answers(odds):
        return {str(n): [rng.random() < p for _ in range(4)] for n, p in enumerate(odds)}

    for _ in range(teams):
        odds, history = [rng.random() for _ in range(40)], []
        active = answers(odds)
        while len(history) < 12:
            limit = threshold(history, len(odds))
            if against(active, answers(p + gain for p in odds))["p_value"] <= limit:
                promoted += 1
                break
            history.append(Decision("kept", None, "", evidence={"threshold": limit}))
    return promoted


def test_equal_challengers_are_seldom_promoted_however_many_try():
    assert promotions(0, 300) <= RISK * 300


def test_better_challengers_are_promoted():
    assert promotions(0.2, 50) >= 45


def test_more_right_samples_do_not_make_up_for_worse_greedy_answers():
    score = against({"a": [True, False, False]}, {"a": [False, True, True]})
    assert (score["solved"], score["right"], score["right_by_rival"], is_behind(score)) == (0, 2, 1, True)


def test_each_look_spends_less_until_a_promotion():
    look, untried = Decision("kept", None, "", evidence={"threshold": 1}), Decision("kept", None, "")
    assert sum(threshold([look] * n, 64) for n in range(200)) < RISK
    assert threshold([untried], 64) == threshold([look, Decision("promoted", None, "")], 64) == RISK / 2
    assert (threshold([], 12), threshold([], 11)) == (RISK / 2, None)


def write_for_ever(log, name):
    """Runs and promotions, each noted in `log` once it has been committed."""
    for n in range(10_000):
        os.write(log, f"{add_run(f'{name} {n}')}\n".encode())
        profile = Profile.random(CARD, seed=random.getrandbits(30))
        decision = Decision("promoted", profile.id, "", evidence={"challengers": {profile.id: {}}})
        Profiles(places.home()).decide("m", decision, [(profile, 1, {})])
        os.write(log, f"{profile.id}\n".encode())


def all_is_there(path):
    runs, profiles = places.store(), Profiles(places.home())
    entries = profiles.of_model("m", "0")
    with runs.transaction() as database:
        assert database.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        kept = {run for (run,) in database.execute("SELECT run FROM samples")}
    noted = set(path.read_text().split())
    assert noted and noted <= kept | {profiles.load(entry).id for entry in entries}
    assert [entry.id for entry in entries if entry.active] == [profiles.decisions("m")[-1].challenger]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_hundred_kills_among_eight_writers_lose_nothing(tmp_path):
    rng, fork = random.Random(0), multiprocessing.get_context("fork")
    log = os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def start(name):
        writer = fork.Process(target=write_for_ever, args=(log, name))
        writer.start()
        return writer

    writers = [start(f"first {n}") for n in range(8)]
    while len((tmp_path / "log").read_text().split()) < 16:
        time.sleep(0.05)
    for n in range(100):
        time.sleep(rng.uniform(0, 0.04))
        victim = writers.pop(rng.randrange(len(writers)))
        victim.kill()
        victim.join()
        assert victim.exitcode == -signal.SIGKILL
        writers += [start(f"later {n}")] if n < 92 else []
    os.close(log)
    all_is_there(tmp_path / "log")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_disk_that_fills_gives_a_message_and_loses_nothing(tmp_path):
    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000))
        with pytest.raises(CannotJudge, match="cannot keep"):
            write_for_ever(os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT), "spec")

    writer = multiprocessing.get_context("fork").Process(target=fill)
    writer.start()
    writer.join()
    assert writer.exitcode == 0
    all_is_there(tmp_path / "log")


def test_a_store_of_format_1_opens_whole_and_its_run_resumes(scripted, tmp_path):
    """The dumps are of what release 0.2.0 wrote: a finished run, an interrupted one, and a chosen profile."""
    for dump in (Path(__file__).parent / "format_1").glob("*.sql"):
        path = places.home() / f"{dump.stem.replace('-', '/')}.db"
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(dump.read_text().replace("EXAMPLES", str(EXAMPLES)))
    runs = places.store()
    for name in ("00000001", "00000002"):
        (runs.home / "runs" / name).mkdir(exist_ok=True)
    assert [(run.id, run.state) for run in runs.runs()] == [("00000002", "interrupted"), ("00000001", "done")]
    assert runs.record("00000001").read()["candidates"][0]["verdict"] == "verified"
    resumed = generation.resume("00000002", generator=scripted(lambda _: RIGHT))
    assert (resumed.verdict, resumed.candidates, runs.samples.count()) == ("verified", 2, 1)
    [entry] = Profiles(runs.home).of_model("m", "0")
    assert (entry.active, entry.samples, Profiles(runs.home).decisions("m")) == (True, 7, [])
