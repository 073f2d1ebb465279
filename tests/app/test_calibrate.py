"""`calibrate`, `analyze` and `profile`, end to end on a tiny random model, which solves nothing."""

import csv
import json
import os
from collections import Counter
from pathlib import Path
from statistics import median

import pytest

import cassrtl
from cass_agent import calibration
from cass_agent.calibration import Calibration, Fit
from cass_agent.curriculum import Curriculum
from cass_agent.lessons import lesson
from cass_agent.library import templates
from cass_agent.profiles import Profiles
from cass_steering import ModelCard, Profile
from cass_verify.verdict import CannotJudge
from cassrtl import models, places
from cassrtl.config import DEFAULT_MODEL, Config

CARD = ModelCard("m", "0", layers=2, heads=2, head_size=8)


pytestmark = pytest.mark.usefixtures("own_cache")


def test_profiles_are_fitted_kept_used_and_exported(invoke, model, tmp_path):
    sizes = ["--labelled", 3, "--tasks", 4, "--held-out", 2, "--contrast", 0.5, "--best-heads"]
    methods = [word for name in ("cass", "iti", "tuned") for word in ("--method", name)]
    report = invoke("calibrate", "--model", model, *sizes, *methods, "--json")
    ids = {entry["method"]: entry["id"] for entry in report["profiles"]}
    assert (list(ids), report["active"]) == (["cass", "iti", "tuned"], None)
    assert invoke("profile", "show", ids["tuned"], "--json")["evidence"]["held_out"] == 2
    assert models.load_profile(Config(model)) is None
    assert models.load_profile(Config(model), "iti").id == ids["iti"]

    invoke("profile", "use", ids["cass"])
    invoke("profile", "use", ids["tuned"])
    listed = invoke("profile", "list", "--json")
    assert (listed["active"], listed["profiles"][0]["model"], listed["profiles"][0]["samples"]) == (
        ids["tuned"],
        model,
        4,
    )
    assert f"{ids['tuned']}  active" in invoke("profile", "list")
    spec = "module m (input a, output y);\ny is a."
    options = {"model": model, "candidates": 1, "rounds": 1}
    assert cassrtl.generate(spec, **options).profile == ids["tuned"]
    assert cassrtl.generate(spec, profile=ids["iti"], **options).profile == ids["iti"]
    assert cassrtl.generate(spec, no_steer=True, **options).profile is None
    assert models.load_profile(Config("another/model")) is None

    exported = invoke("profile", "export", "-o", tmp_path / "folded", "--held-out", 2, "--json")
    assert exported["tasks"] == 2
    assert 0 < exported["logit_difference"] < 0.5
    assert json.loads((tmp_path / "folded" / "config.json").read_text())["attention_bias"]

    assert invoke("profile", "rollback", "--json") == {"active": ids["cass"]}
    assert invoke("profile", "rollback", "--json") == {"active": None}
    with pytest.raises(CannotJudge, match="there is nothing to undo"):
        invoke("profile", "rollback")


def test_a_new_edit_is_also_tried_as_a_mean_with_the_active_one_unless_that_knows_the_users_runs(
    invoke, model, monkeypatch
):
    command = ["calibrate", "--model", model, "--method", "tuned", "--tasks", 2, "--held-out", 2, "--json"]
    [first] = invoke(*command)["profiles"]
    invoke("profile", "use", first["id"])
    second, mean = invoke(*command, "--seed", 1)["profiles"]
    assert (mean["evidence"]["mean_of"], mean["samples"]) == ([first["id"], second["id"]], 4)
    with monkeypatch.context() as patch:
        patch.setattr(calibration, "_MAX_MEAN_RANK", 15)
        assert [each["id"] for each in invoke(*command, "--seed", 1)["profiles"]] == [second["id"]]
    monkeypatch.setattr(Profiles, "learned", lambda *_: {"spec": "run"})
    assert [each["id"] for each in invoke(*command, "--seed", 1)["profiles"]] == [second["id"]]


def test_the_default_model_ships_with_a_profile_of_each_method():
    for method in ("cass", "iti", "tuned"):
        profile = models.load_profile(Config(DEFAULT_MODEL), method)
        assert (profile.method, profile.model) == (method, DEFAULT_MODEL)
    released = Config(DEFAULT_MODEL, profile=Path("2189888a128a"))  # Interrupted runs of 0.3.0 name it.
    assert models.load_profile(released).rank == 8


def test_analyze_draws_every_figure(invoke, model, tmp_path):
    options = ["--model", model, "--labelled", 3, "--held-out", 2, "--samples", 5, "-o", tmp_path / "page"]
    report = invoke("analyze", *options, "--json")
    page = Path(report["page"]).read_text()
    assert page.count('src="data:image/png') == len(report["figures"]) == 9
    for name in report["figures"]:
        assert (tmp_path / "page" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "page" / "8-head-count.csv").open() as file:
        assert {(row["k"], row["pass@k"]) for row in csv.DictReader(file)} == {("1", "0.0"), ("5", "0.0")}
    with pytest.raises(CannotJudge, match="is not empty; name a new folder with -o"):
        invoke("analyze", *options)


def test_a_right_answer_passes_in_every_form_and_a_wrong_one_fails(scripted, settings):
    answers = {}
    generator = scripted(answers.get)
    lessons = [lesson(templates()[0].draw(seed), generator) for seed in range(40)]
    lessons = list({(each.form.after, each.form.header_given): each for each in lessons}.values())
    assert len(lessons) >= 6
    curriculum = Curriculum(generator, settings, 0, lambda *_: None)
    for side, passed in (("right", True), ("wrong", False)):
        answers |= {group.prompt: getattr(group, side)[-1] for group in curriculum.groups(lessons, 1)}
        generator.count_tokens = len
        assert list(curriculum.score(lessons, [None])[0].values()) == [[passed]] * len(lessons)


@pytest.mark.parametrize("split", ["train", "validation"])
def test_a_course_is_even_across_families_and_prefers_short_tasks(scripted, settings, split):
    curriculum = Curriculum(scripted(str), settings, 0, lambda *_: None)
    course = [each.exercise for each in curriculum.course(44, split)]
    assert list(Counter(each.family for each in course).values()) == pytest.approx([11] * 4, abs=1)
    every = [template.draw(0) for template in templates(split)]
    assert {each.template for each in course} <= {each.template for each in every}
    chosen, overall = (median(len(each.designs[0]) for each in group) for group in (course, every))
    assert chosen < 0.8 * overall


def test_the_best_profile_must_beat_no_steering_and_the_active_one():
    def fit(seed, solved):
        return Fit(Profile.random(CARD, seed=seed), 1, {"solved": solved, "solved_unsteered": 5})

    assert Calibration([fit(0, 5), fit(1, 4)], None).best is None
    assert Calibration([fit(0, 6), fit(1, 8)], fit(2, 7)).best == fit(1, 8)
    assert Calibration([fit(0, 7)], fit(2, 7)).best == fit(2, 7)


def test_each_model_has_its_own_active_profile_and_listing_writes_nothing(invoke):
    shipped = models.load_profile(Config(DEFAULT_MODEL))
    assert invoke("profile", "list", "--json")["active"] == shipped.id
    assert not Path(os.environ["CASSRTL_HOME"]).exists()
    store = Profiles(places.home())
    for weights in ("a", "b"):
        store.add(profile := Profile.random(ModelCard("m", weights, 2, 2, 8)), 1, {})
        store.use(store.entry(profile.id))
    assert [(entry.weights, entry.active) for entry in store.of_model("m", None)] == [
        ("b", True),
        ("a", True),
    ]
    assert store.latest_choice() == profile.id
    with pytest.raises(CannotJudge, match="there is no profile nonesuch; see `cassrtl profile list`"):
        invoke("profile", "use", "nonesuch")

    store.add(own := Profile.random(ModelCard(DEFAULT_MODEL, shipped.fingerprint, 2, 2, 8)), 1, {})
    for step, active in [
        (["use", own.id], own),
        (["use", shipped.id], shipped),
        (["rollback"], own),
        (["rollback"], shipped),
    ]:
        assert invoke("profile", *step, "--json") == {"active": active.id}
        assert models.load_profile(Config(DEFAULT_MODEL)) == active
