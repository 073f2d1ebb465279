"""`cassrtl profile`."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.config import Config
from cassrtl.display import printable, show_tables
from cassrtl.options import HeldOut, Json, print_json
from cassrtl.stages import stage_bars

if TYPE_CHECKING:
    from cass_agent.profiles import Decision, Entry, Profiles

__all__ = ["app", "describe", "show_profiles"]

app = typer.Typer(help="The steering profiles: those that ship, and those of `calibrate` and `refit`.")
_BAR = 40
ProfileId = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the active one.")]


def _store() -> "Profiles":
    from cass_agent.profiles import Profiles

    return Profiles(places.home())


def _chosen(profile_id: str | None) -> "Entry":
    if not (profile_id := profile_id or _store().latest_choice()):
        raise CannotJudge(
            "no profile is active; name one from `cassrtl profile list`, or run `cassrtl calibrate`"
        )
    return _store().entry(profile_id)


def describe(entry: "Entry") -> dict[str, Any]:
    return vars(entry) | {"file": str(_store().path(entry))}


def _score(entry: "Entry") -> str:
    if "held_out" in entry.evidence:
        return "{solved} of {held_out} library tasks, against {solved_unsteered} unsteered".format(
            **entry.evidence
        )
    if "tasks" in entry.evidence:
        return "{solved} of {tasks} of your specs, against {solved_by_rival}".format(**entry.evidence)
    return "not tried"


def show_profiles(entries: Sequence["Entry"], footer: str = "") -> None:
    from cass_bench.report import Table

    rows = [
        [e.id, "active" * e.active, e.method + ", shipped" * e.shipped, f"{e.samples:,}", _score(e), e.model]
        for e in entries
    ]
    headings = ["id", "", "method", "samples", "solved", "model"]
    note = "Solved: greedy answers to tasks that it was not fitted on. A refit met the profile then active."
    show_tables("", [Table("Profiles", headings, rows, note)], footer)


def _curve(decisions: Sequence["Decision"]) -> Iterator[str]:
    """After each trial, the share of held-out specs that the profile then active solved."""
    for decision in decisions:
        trial = decision.evidence.get("challengers", {}).get(decision.challenger)
        bar = decision.reason
        if trial:
            solved = trial["solved" if decision.outcome == "promoted" else "solved_by_rival"]
            bar = f"{'#' * round(_BAR * solved / trial['tasks']):.<{_BAR}} {solved} of {trial['tasks']}"
        yield f"{decision.time[:10]}  {decision.outcome:9}  {bar}"


@app.command("list")
def list_profiles(as_json: Json = False) -> None:
    """Every profile, newest first. Each model has at most one that is active."""
    entries = _store().entries()
    if as_json:
        print_json({"active": _store().latest_choice(), "profiles": list(map(describe, entries))})
    else:
        show_profiles(entries)


@app.command()
def show(profile_id: ProfileId = None, as_json: Json = False) -> None:
    """How a profile was fitted, how it did, and its model's learning curve."""
    described = describe(entry := _chosen(profile_id))
    decisions = _store().decisions(entry.model)
    if as_json:
        print_json(described | {"decisions": list(map(vars, decisions))})
        return
    evidence = described.pop("evidence")
    lines = [f"{key:17} {value}" for key, value in (described | evidence).items()]
    if decisions:
        lines += [
            "",
            "Of your solved, held-out specs, those that the active profile gets in one answer:",
            *_curve(decisions),
        ]
    print(printable("\n".join(lines)))


@app.command()
def use(profile_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Make a profile the one that its model uses."""
    _store().use(entry := _chosen(profile_id))
    _say_active(entry, as_json)


@app.command()
def rollback(as_json: Json = False) -> None:
    """Undo the last change of an active profile."""
    _say_active(_store().roll_back(), as_json)


def _say_active(entry: "Entry | None", as_json: bool) -> None:
    if as_json:
        print_json({"active": entry and entry.id})
    else:
        print(printable(f"{entry.model} now uses {entry.id}.") if entry else "That model now runs unsteered.")


@app.command()
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the checkpoint.")
    ],
    profile_id: ProfileId = None,
    model: Annotated[str | None, typer.Option(metavar="ID_OR_FOLDER", help="Where its model now is.")] = None,
    held_out: HeldOut = 40,
    as_json: Json = False,
) -> None:
    """Fold a profile into its model's weights, and measure how far the result is from the steered model."""
    from cass_agent.export import export
    from cassrtl.models import open_engine

    entry = _chosen(profile_id)
    config = Config.load(model=model or entry.model)
    with stage_bars() as progress:
        profile = _store().load(entry)
        distance = export(
            config.model,
            profile,
            output,
            lambda name, cache: open_engine(dataclasses.replace(config, model=name), cache),
            config.settings(),
            held_out,
            progress,
        )
    if as_json:
        print_json({"profile": entry.id, "folder": str(output), **vars(distance)})
    else:
        print(
            f"Wrote {printable(str(output))}. Folded, the edit acts on the prompt too.\n"
            f"On {distance.tasks} held-out tasks:\n"
            f"  solved: {distance.solved_folded} folded, {distance.solved_hooked} steered\n"
            f"  logits: {distance.logit_difference:.3f} apart on average, mean KL {distance.kl:.4f}, "
            f"the same likeliest token {distance.same_token:.1%} of the time"
        )
