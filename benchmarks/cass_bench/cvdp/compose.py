"""What a problem's docker-compose.yml asks for, and whether that can be had without Docker."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import yaml

from cass_bench.cvdp.dataset import Task, is_verilog

__all__ = ["CannotRun", "Service", "read_env", "services", "toplevel"]

_COMPREHENSION = {6, 8, 9, 10}
_CODE = {2, 3, 4, 5, 7, 16}
_COMMERCIAL_IMAGE = "__VERIF_EDA_IMAGE__"
_OPEN_IMAGES = {"__OSS_SIM_IMAGE__", "__OSS_PNR_IMAGE__"}
# Steps that only add Python packages. A harness that really imports one that is missing says so when it runs.
_SKIPPED_STEP = re.compile(
    r"WORKDIR .*|ADD \S+/get-pip\.py \S+|RUN python3? \S*get-pip\.py[^&;|]*"
    r"|RUN (python3? -m )?pip3? install [^&;|]*"
)


class CannotRun(Exception):
    """The problem cannot be scored here, whatever the answer. The message says why."""


@dataclass(frozen=True)
class Service:
    name: str
    command: tuple[str, ...]
    env: Mapping[str, str]
    mounts: Mapping[str, str]
    """For each folder that it mounts, the folder of the problem that it sees there."""


def services(task: Task) -> tuple[Service, ...]:
    """The commands that must all exit 0. Raises `CannotRun`."""
    compose = task.harness.get("docker-compose.yml")
    if task.agentic:
        raise CannotRun("it is an agentic problem, for an agent in a container of its own")
    if task.category in _COMPREHENSION:
        raise CannotRun("it is a comprehension question, scored by text overlap or by a judging model")
    if any(_COMMERCIAL_IMAGE in text for text in task.harness.values()):
        raise CannotRun("its harness needs a commercial simulator")
    if task.category not in _CODE:
        raise CannotRun(f"its category, cid{task.category:03}, is not one of RTL for open tools")
    if compose is None or not task.outputs:
        raise CannotRun("it has no docker-compose.yml or names no file to write")
    for name in task.outputs:
        if name in task.harness or not (is_verilog(name) or name.endswith(".md")):
            raise CannotRun(f"it asks for {name}, and an answer may write only Verilog outside the harness")
    try:
        found = tuple(_service(str(n), s, task) for n, s in yaml.safe_load(compose)["services"].items())
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise CannotRun(f"its docker-compose.yml cannot be read ({cause})") from None
    if not found:
        raise CannotRun("its docker-compose.yml has no service")
    return found


def toplevel(task: Task) -> str | None:
    """The module that the harness tests."""
    return next(filter(None, (service.env.get("TOPLEVEL") for service in services(task))), None)


def read_env(text: str) -> dict[str, str]:
    """An env file as Compose reads it: spaces around `=`, quotes and comments are no part of a value."""
    env = {}
    for line in text.splitlines():
        if entry := re.match(r"\s*(?:export\s+)?([\w.]+)\s*=(.*)", line):
            quoted = re.match(r"""\s*(["'])(.*?)\1""", entry[2])
            env[entry[1]] = quoted[2] if quoted else entry[2].partition(" #")[0].strip()
    return env


def _service(name: str, settings: Any, task: Task) -> Service:
    if build := settings.get("build"):
        build = {"context": build} if isinstance(build, str) else build
        dockerfile = PurePosixPath(build.get("context", "."), build.get("dockerfile", "Dockerfile"))
        _check_dockerfile(task.harness[str(dockerfile)])
    else:
        _check_image(settings["image"])
    env: dict[str, str] = {}
    files = settings.get("env_file", [])
    for file in [files] if isinstance(files, str) else files:
        env |= read_env(task.harness[str(PurePosixPath(file))])
    own = settings.get("environment", {})
    env |= read_env("\n".join(own if isinstance(own, list) else (f"{k}={v}" for k, v in own.items())))
    if env.get("SIM", "icarus") != "icarus":
        raise CannotRun(f"its harness simulates with {env['SIM']}, not with Icarus")
    command = (*_words(settings.get("entrypoint", [])), *_words(settings.get("command", [])))
    if not command:
        raise CannotRun(f"its service {name} has no command")
    # CVDP drops any mount of /code and sets the working directory itself, whatever the file says.
    mounts = dict(_mount(volume) for volume in settings.get("volumes", []) if "/code" not in volume)
    return Service(name, command, env, mounts)


def _words(command: str | list[str]) -> list[str]:
    words = shlex.split(command) if isinstance(command, str) else command
    return [str(word).replace("$$", "$") for word in words]


def _mount(volume: str) -> tuple[str, str]:
    source, target = map(PurePosixPath, volume.split(":")[:2])
    if source.is_absolute() or ".." in source.parts or not target.is_absolute() or not target.name:
        raise CannotRun(f"its harness mounts {volume}, which is no folder of the problem")
    return str(target), str(source)


def _check_image(image: str) -> None:
    if image not in _OPEN_IMAGES:
        raise CannotRun(f"its harness needs the image {image}")


def _check_dockerfile(text: str) -> None:
    for line in text.replace("\\\n", " ").splitlines():
        step = " ".join(line.split())
        if step.startswith("FROM "):
            _check_image(step.split()[1])
        elif step and not step.startswith("#") and not _SKIPPED_STEP.fullmatch(step):
            raise CannotRun(f"its Dockerfile needs more than Python packages: {step[:80]}")
