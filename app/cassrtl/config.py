"""The options that commands share, and their defaults from `cassrtl.toml`."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge
from cassrtl import places

if TYPE_CHECKING:
    from cass_agent import Budget
    from cass_verify.filelist import FileList
    from cass_verify.settings import Settings

__all__ = ["AUTO", "DEFAULT_MODEL", "GPU_MODEL", "Config", "config_files", "is_remote"]

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
GPU_MODEL = "Qwen/Qwen2.5-Coder-14B-Instruct"
AUTO = "auto"
"""Stands for the default model, until it is known what the machine can hold."""

# A project's folder may come from anyone, so its file cannot choose what gets run, or where a spec is sent.
_USER_ONLY = ("icarus", "python", "base_url")
_KINDS: dict[str, tuple[type, ...]] = {"str": (str,), "int": (int,), "float": (int, float), "bool": (bool,)}


def is_remote(model: str) -> bool:
    return model.startswith("openai:")


def config_files() -> list[Path]:
    """Those that exist. The later one wins."""
    return [path for path in (places.user_config(), Path("cassrtl.toml")) if path.is_file()]


@dataclass(frozen=True)
class Config:
    """A field's name is its key in `cassrtl.toml` and its keyword in the Python API. None is the default."""

    model: str = AUTO
    base_url: str | None = None
    escalate: str | None = None
    device: str | None = None
    memory_gb: float | None = None
    profile: Path | None = None
    no_steer: bool = False
    seed: int | None = None
    candidates: int | None = None
    rounds: int | None = None
    max_tokens: int | None = None
    edits: int | None = None
    thinking: int | None = None
    without: list[str] = field(default_factory=list)
    no_record: bool = False

    include: list[Path] = field(default_factory=list)
    define: list[str] = field(default_factory=list)
    filelist: list[Path] = field(default_factory=list)
    param: list[str] = field(default_factory=list)
    timeout: float | None = None
    proof_timeout: float | None = None
    pass_pattern: str | None = None
    fail_pattern: str | None = None
    python: Path | None = None
    icarus: Path | None = None

    @staticmethod
    def load(**given: Any) -> Config:
        """`given` over the files. What is None or False counts as not given."""
        values: dict[str, Any] = {}
        for path in config_files():
            try:
                table = {
                    key.replace("-", "_"): value for key, value in tomllib.loads(read_text(path)).items()
                }
            except tomllib.TOMLDecodeError as error:
                raise CannotJudge(f"{path} is not valid TOML: {error}; correct it") from None
            if path != places.user_config() and (keys := [key for key in _USER_ONLY if key in table]):
                raise CannotJudge(
                    f"{path} may not name a program or a server; move {keys[0]} to {places.user_config()}"
                )
            values |= {key: _checked(key, value, str(path), path.parent) for key, value in table.items()}
        for key, value in given.items():
            if value is not None and value is not False:
                values[key] = _checked(key, value, "the options", Path())
        return Config(**values)

    def listed(self) -> FileList:
        """What `-I`, `-D` and `-f` come to."""
        from cass_verify.filelist import FileList, read_filelist

        listed = FileList(include_dirs=list(self.include))
        for path in self.filelist:
            read_filelist(path, listed)
        listed.defines += self.define
        return listed

    def settings(self) -> Settings:
        from cass_verify.settings import Settings
        from cass_verify.toolchain import Toolchain

        listed = self.listed()
        defines = {
            name: value if sign else "1" for name, sign, value in (d.partition("=") for d in listed.defines)
        }
        parameters = {
            name.strip(): value.strip() for name, _, value in (p.partition("=") for p in self.param)
        }
        return Settings(
            Toolchain(places.cache(), self.icarus),
            tuple(listed.include_dirs),
            defines,
            parameters,
            **self._given("timeout", "proof_timeout", "python", "pass_pattern", "fail_pattern"),
        )

    def budget(self) -> Budget:
        from cass_agent import Budget

        return Budget(
            **self._given("candidates", "rounds", "max_tokens", "seed", "edits", "thinking", "without")
        )

    def to_json(self) -> dict[str, Any]:
        """Fit for `load`, from any working folder."""

        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return [plain(item) for item in value]
            return str(value.absolute()) if isinstance(value, Path) else value

        return {key: plain(value) for key, value in vars(self).items()}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


def _checked(key: str, value: Any, where: str, folder: Path) -> Any:
    """`value` in the type of the field `key`. A path is relative to `folder`."""
    types = {item.name: str(item.type).removesuffix(" | None") for item in fields(Config)}
    if key not in types:
        raise CannotJudge(f"{where}: there is no option {key}; the options are {', '.join(types)}")

    def one(item: Any, kind: str) -> Any:
        if isinstance(item, os.PathLike):
            item = os.fspath(item)
        if type(item) not in _KINDS.get(kind, (str,)):
            raise CannotJudge(f"{where}: {key} is {item!r}; give a value of type {kind.lower()}")
        # Engines, runs and refits know a model by its name, so a folder has only one.
        if key in ("model", "escalate") and item and (path := folder / Path(item).expanduser()).is_dir():
            return str(path.absolute())
        return folder / Path(item).expanduser() if kind == "Path" else item

    if not types[key].startswith("list"):
        return one(value, types[key])
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    return [one(item, types[key][5:-1]) for item in (value if isinstance(value, list | tuple) else [value])]
