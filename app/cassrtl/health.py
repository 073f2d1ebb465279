"""What is installed, what is missing, and how to get it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from cass_steering import locate, locate_quantised
from cass_verify import sandbox
from cass_verify.toolchain import ICARUS_12, YOSYS
from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.config import Config, config_files

__all__ = ["Finding", "findings"]

_FETCH = "it is fetched on first use, or now by `cassrtl doctor --fetch`"


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str


def findings(config: Config) -> Iterator[Finding]:
    """It fetches nothing and loads no model."""
    toolchain = config.settings().toolchain
    try:
        present = config.icarus or toolchain.installed(ICARUS_12)
        yield _program("icarus", toolchain.vvp() if present else None)
    except CannotJudge as error:
        yield Finding("icarus", False, str(error))
    yield _program("yosys", toolchain.yosys() if toolchain.installed(YOSYS) else None)
    folder = locate(config.model)
    yield Finding(
        "model", bool(folder), f"{config.model}, in {folder}" if folder else f"{config.model}: {_FETCH}"
    )
    weights = locate_quantised(config.model, places.cache())
    yield Finding(
        "int8", bool(weights), str(weights or "these weights are made when the model first runs on a CPU")
    )
    memory = psutil.virtual_memory()
    sizes = (
        f"{memory.available / 1e9:.1f} GB free of {memory.total / 1e9:.1f}; the default model takes up to 8"
    )
    yield Finding("memory", memory.total >= 7.5e9, sizes)
    bare = "bubblewrap is missing or refused, so tools have limits but no sandbox; install it if you can"
    yield Finding("sandbox", bool(sandbox.bubblewrap()), sandbox.bubblewrap() or bare)
    yield Finding("data", True, str(places.home()))
    yield Finding("cache", True, str(places.cache()))
    yield Finding(
        "config", True, ", ".join(map(str, config_files())) or f"none; it would be {places.user_config()}"
    )


def _program(name: str, path: Path | None) -> Finding:
    if path is None:
        return Finding(name, False, _FETCH)
    with sandbox.scratch() as folder:
        outcome = sandbox.run([path, "-V"], folder, sandbox.Limits(10))
    version = outcome.output.partition("\n")[0].partition(" (")[0]
    if not outcome.ok:
        return Finding(name, False, f"{path} does not run ({version}); remove it so that it is fetched again")
    return Finding(name, True, f"{version}, in {path.parent}")
