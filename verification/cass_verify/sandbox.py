"""The one way to run a tool: in a scratch folder, within limits, under bubblewrap where that works."""

import contextlib
import functools
import math
import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

__all__ = ["Limits", "Outcome", "Stopped", "bubblewrap", "run", "scratch", "stop_all"]

_ISOLATION = ("--dev", "/dev", "--proc", "/proc", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
# A shell sets the limits because a preexec_fn would make each spawn copy a process that holds a model.
# It stays to report the tool's death by a signal as an exit code, which bubblewrap would do anyway.
_LIMITED = 'ulimit -c 0; ulimit -St $1; ulimit -v $2 2>/dev/null; ulimit -f $3; shift 3; "$@"; exit $?'
_running: set[int] = set()


class Stopped(Exception):
    """A tool was ended by `stop_all`, so what it printed is no evidence."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 30.0
    cpu_seconds: float | None = None
    """Unlike `seconds`, it does not depend on how busy the machine is."""
    memory_bytes: int = 4 << 30
    output_bytes: int = 32 << 20
    file_bytes: int = 512 << 20


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    """stdout and stderr together."""
    seconds: float
    exceeded: Literal["time", "output", "memory"] | None = None

    @property
    def ok(self) -> bool:
        return self.code == 0 and self.exceeded is None


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="cassrtl-", ignore_cleanup_errors=True) as name:
        yield Path(name).resolve()


@functools.cache
def bubblewrap() -> str | None:
    """The path of a bubblewrap that can make a sandbox on this machine."""
    program = shutil.which("bwrap")
    if program is None:
        return None
    trial = subprocess.run([program, "--ro-bind", "/", "/", *_ISOLATION, "true"], capture_output=True)
    return program if trial.returncode == 0 else None


def run(
    command: Sequence[str | Path],
    folder: Path,
    limits: Limits,
    env: Mapping[str, str] | None = None,
) -> Outcome:
    """Run `command` in `folder`, with `env` added to a bare environment.

    Under bubblewrap it can write only to `folder`, and has no network.
    """
    cpu = math.ceil(limits.cpu_seconds or limits.seconds * (os.cpu_count() or 1) + 1)
    sizes = (cpu, limits.memory_bytes >> 10, limits.file_bytes >> 9)
    words = ["/bin/sh", "-c", _LIMITED, "sh", *map(str, sizes), *map(str, command)]
    if program := bubblewrap():
        mounts = ["--ro-bind", "/", "/", *_ISOLATION, "--bind", str(folder), str(folder)]
        words = [program, *mounts, "--chdir", str(folder), *words]
    bare = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "TMPDIR": str(folder)}
    start = time.monotonic()
    with subprocess.Popen(
        words,
        cwd=folder,
        env=bare | {"LC_ALL": "C.UTF-8"} | dict(env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        _running.add(process.pid)
        try:
            output, exceeded = _collect(process, start + limits.seconds, limits.output_bytes)
            if process.pid not in _running:
                raise Stopped
        finally:
            _running.discard(process.pid)
            _kill(process.pid)
    text = output.decode(errors="replace")
    if process.returncode == 128 + signal.SIGXCPU:
        exceeded = "time"
    elif process.returncode == 128 + signal.SIGXFSZ:
        exceeded = "output"
    elif process.returncode and ("bad_alloc" in text[-2000:] or "out of memory" in text[-2000:]):
        exceeded = "memory"
    return Outcome(process.returncode, text, time.monotonic() - start, exceeded)


def stop_all() -> None:
    """End every tool that any thread is waiting for. For Ctrl-C."""
    for pid in list(_running):
        _running.discard(pid)
        _kill(pid)


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _collect(
    process: subprocess.Popen[bytes], deadline: float, most: int
) -> tuple[bytearray, Literal["time", "output", "memory"] | None]:
    assert process.stdout
    output = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0:
            if selector.select(min(left, 0.5)):
                chunk = os.read(process.stdout.fileno(), 1 << 16)
                if not chunk:
                    # The shell holds the pipe until it exits, so this does not block.
                    process.wait()
                    return output, None
                output += chunk
                if len(output) > most:
                    return output, "output"
            elif process.poll() is not None:
                return output, None
    return output, "time"
