"""The command line's shared options, and how every command ends."""

import functools
import inspect
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from cass_verify.verdict import Verdict
from cassrtl.config import DEFAULT_MODEL, Config
from cassrtl.models import with_model

__all__ = [
    "ENGINE",
    "INTERRUPTED",
    "MODEL",
    "RUN",
    "SEED",
    "SIMULATION",
    "HeldOut",
    "Json",
    "Output",
    "Reference",
    "Testbenches",
    "Top",
    "configured",
    "fail",
    "print_json",
]

INTERRUPTED = 130

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout, and nothing else.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
HeldOut = Annotated[int, typer.Option(metavar="N", min=2, max=2000, help="Held-out tasks to score.")]
Top = Annotated[str | None, typer.Option(metavar="NAME", help="The top module.")]
Reference = Annotated[Path | None, typer.Option(metavar="FILE", help="A design that it must match.")]
Testbenches = Annotated[
    list[Path] | None,
    typer.Option(
        "--testbench", metavar="FILE", help="A Verilog or cocotb testbench, or a helper of one. Repeatable."
    ),
]


def _group(panel: str, *rows: tuple[str, Any, str, str, str]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[
                kind, typer.Option(*flags.split(), metavar=metavar or None, help=text, rich_help_panel=panel)
            ],
        )
        for name, kind, flags, metavar, text in rows
    ]


ENGINE = _group(
    "Model",
    (
        "model",
        str | None,
        "--model",
        "ID_OR_FOLDER",
        f"Or openai:NAME. Default: {DEFAULT_MODEL}, or a 14B on a large GPU.",
    ),
    ("device", str | None, "--device", "DEVICE", "cpu, cuda or mps. Default: the fastest."),
    ("memory_gb", float | None, "--memory-gb", "N", "The model's memory budget."),
)
SEED = _group("Model", ("seed", int | None, "--seed", "N", "The seed for sampling."))
MODEL = (
    ENGINE
    + SEED
    + _group(
        "Model",
        ("profile", Path | None, "--profile", "P", "A profile's id or file. Default: the active one."),
        ("no_steer", bool, "--no-steer", "", "Use no profile."),
        ("candidates", int | None, "--candidates", "N", "Candidates in a round."),
        ("rounds", int | None, "--rounds", "N", "Rounds at most."),
        ("max_tokens", int | None, "--max-tokens", "N", "Tokens for one spec, all candidates together."),
        ("edits", int | None, "--edits", "N", "Small edits of near misses to try after each round."),
        ("thinking", int | None, "--thinking", "N", "Tokens for a reasoning model to think in."),
        (
            "without",
            list[str] | None,
            "--without",
            "PART",
            "tables, mending, repair or retrieval. Repeatable.",
        ),
        ("base_url", str | None, "--base-url", "URL", "The server for a model named openai:NAME."),
    )
)
RUN = _group(
    "Model",
    (
        "escalate",
        str | None,
        "--escalate",
        "MODEL",
        "A second model, for a spec that the first cannot solve.",
    ),
    ("no_record", bool, "--no-record", "", "Keep the run out of the store."),
)
SIMULATION = _group(
    "Simulation",
    ("include", list[Path] | None, "--include -I", "DIR", "A folder for includes and data files."),
    ("define", list[str] | None, "--define -D", "NAME[=VALUE]", "A macro."),
    ("filelist", list[Path] | None, "--filelist -f", "FILE", "A list of files, +incdir+ and +define+."),
    ("param", list[str] | None, "--param", "NAME=VALUE", "A parameter of the top module."),
    ("timeout", float | None, "--timeout", "SECONDS", "The limit for one simulation."),
    ("proof_timeout", float | None, "--proof-timeout", "SECONDS", "The limit for one proof."),
    ("pass_pattern", str | None, "--pass-pattern", "REGEX", "A testbench passes only if a line matches."),
    ("fail_pattern", str | None, "--fail-pattern", "REGEX", "A testbench rejects if a line matches."),
    ("python", Path | None, "--python", "EXE", "The Python whose environment runs cocotb tests."),
    ("icarus", Path | None, "--icarus", "EXE", "Your own iverilog."),
)


def configured(*groups: list[inspect.Parameter]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options. It receives them, over the files' defaults, as its `config`."""
    shared = [parameter for group in groups for parameter in group]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            config = Config.load(**{parameter.name: values.pop(parameter.name) for parameter in shared})
            command(config=with_model(config) if ENGINE[0] in shared else config, **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "config"]
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
        return run

    return decorate


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def fail(reason: str, as_json: bool, code: int = Verdict.ERROR.exit_code) -> NoReturn:
    reason = " ".join(reason.split())
    if as_json:
        print_json({"verdict": Verdict.ERROR.value, "reason": reason})
    else:
        print("error:", "".join(filter(str.isprintable, reason)), file=sys.stderr)
    sys.exit(code)
