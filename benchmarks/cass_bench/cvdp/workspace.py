"""A scratch folder that stands in for CVDP's container: its files, its programs and its environment."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cass_bench.cvdp.compose import CannotRun, Service
from cass_bench.cvdp.dataset import Task, is_verilog
from cass_verify import sandbox
from cass_verify.toolchain import ICARUS_13, YOSYS, Package, Toolchain
from cass_verify.verdict import CannotJudge

__all__ = ["VERILATOR", "Workspace", "packages"]

# CVDP's image has 5.038, which conda-forge lacks. An older one adds no warning that could fail a design.
VERILATOR = Package("verilator", "5.034")

_IMAGE = Path(__file__).with_name("image")


def packages(task: Task) -> list[Package]:
    """The tools that the harness calls."""
    scripts = "\n".join(text for name, text in task.harness.items() if not is_verilog(name))
    called = [
        tool for tool in (VERILATOR, YOSYS) if re.search(rf"""\b{tool.name}( +[-$/{{]|["'],)""", scripts)
    ]
    return [ICARUS_13, *called]


@dataclass(frozen=True)
class Workspace:
    root: Path
    service: Service
    """The service whose mounts decide what the container's paths mean."""

    @property
    def code(self) -> Path:
        return self.root / "code"

    @property
    def rundir(self) -> Path:
        """The working directory, and under bubblewrap the only one that can be written to."""
        return self.code / "rundir"

    def fill(self, task: Task, files: Mapping[str, str], toolchain: Toolchain) -> None:
        if not re.fullmatch(r"[\w/.+@-]+", str(self.root)):
            raise CannotJudge(
                f"CVDP's harnesses cannot work in {self.root.parent}; set TMPDIR to a plain path"
            )
        for name in ("rtl", "verif", "docs", "src", "rundir/harness"):
            (self.code / name).mkdir(parents=True)
        for name, text in {**task.context, **files, **task.harness}.items():
            try:
                (self.code / name).parent.mkdir(parents=True, exist_ok=True)
                (self.code / name).write_text(self._relocated(text), "utf-8", errors="replace")
            except OSError as error:
                raise CannotRun(f"its file {name:.80} cannot be written: {error.strerror}") from None
        # It also ends pytest's search for settings. -x saves time and changes no exit status.
        (self.root / "pytest.ini").write_text(f"[pytest]\naddopts = -x\ncache_dir = {self.rundir}/.cache\n")
        self._add_programs(task, toolchain)

    def run(self, limits: sandbox.Limits) -> sandbox.Outcome:
        env = {name: self._relocated(value) for name, value in self.service.env.items()}
        env |= {
            "PATH": os.pathsep.join([str(self.root / "bin"), os.defpath]),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_IMAGE), env.get("PYTHONPATH")])),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # A run that is stopped should leave its last words in the log.
            "PYTHONUNBUFFERED": "1",
        }
        if "RANDOM_SEED" not in env:
            env.setdefault("COCOTB_RANDOM_SEED", "0")
        return sandbox.run([self._relocated(word) for word in self.service.command], self.rundir, limits, env)

    def _relocated(self, text: str) -> str:
        """`text` with the container's absolute paths moved into the scratch folder."""
        folders = {"/code": self.code, "/rundir": self.rundir}
        folders |= {target: self.code / source for target, source in self.service.mounts.items()}
        names = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        # A path starts a word, or follows a one-letter option as in -I/code/rtl.
        pattern = rf"(?:(?<![\w./)}}\]])|(?<=\W-[A-Za-z]))({names})(?![\w.-])"
        return re.sub(pattern, lambda found: str(folders[found[1]]), text)

    def _add_programs(self, task: Task, toolchain: Toolchain) -> None:
        python = sys.executable
        scripts = {
            "python": _calling(python),
            "python3": _calling(python),
            "pytest": _calling(python, "-P", "-m", "pytest"),
            "cocotb-config": _calling(python, "-m", "cocotb_tools.config"),
            "pip": "true",
            "pip3": "true",
        }
        for package in packages(task):
            folder = toolchain.bin(package)
            if package == YOSYS:
                scripts["yosys"] = _calling(python, _IMAGE / "old_yosys.py", folder / "yosys")
            elif package == VERILATOR:
                scripts["verilator"] = _calling(folder / "perl", folder / "verilator")
            else:
                scripts["iverilog"] = _calling(folder / "iverilog")
                # Icarus's FST writer needs a writable /tmp, and nobody reads the waveform. An empty one is
                # left for the harnesses that move it.
                scripts["vvp"] = f': > "$COCOTB_TOPLEVEL.fst"\n{_calling(folder / "vvp")} -none'
        (self.root / "bin").mkdir()
        for name, script in scripts.items():
            (self.root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.root / "bin" / name).chmod(0o755)


def _calling(*command: str | Path) -> str:
    return f'exec {shlex.join(map(str, command))} "$@"'
