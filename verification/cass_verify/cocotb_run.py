"""Running a cocotb test module on a design."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from cass_verify.datafiles import copy_data
from cass_verify.design import Design
from cass_verify.preprocess import File
from cass_verify.sandbox import Limits, Outcome
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.tracing import VCD_FILE, traced
from cass_verify.verdict import CannotJudge

__all__ = ["CocotbRun", "TestCase", "run_cocotb"]

_START_UP_SECONDS = 5  # Python's and cocotb's, which is not the design's doing
_LOCATE = """
import importlib.util, json, os, find_libpython
package = os.path.dirname(importlib.util.find_spec("cocotb").origin)
old = not os.path.isdir(package + "_tools")
print(json.dumps([os.path.join(package, "libs"), find_libpython.find_libpython(), old]))
"""


@dataclass(frozen=True)
class TestCase:
    name: str
    passed: bool
    error_type: str = ""
    message: str = ""


@dataclass(frozen=True)
class CocotbRun:
    outcome: Outcome
    """The simulator's or, if the design did not compile, the compiler's."""
    compiled: bool
    tests: tuple[TestCase, ...] = ()
    """Those that ran. cocotb exits 0 whatever happens, so this is the only record."""
    vcd: str = field(default="", repr=False)
    written: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The `*.json` files that the test left in its working folder."""

    @property
    def passed(self) -> bool:
        return self.outcome.ok and bool(self.tests) and all(test.passed for test in self.tests)


def run_cocotb(
    design: Design,
    settings: Settings,
    test: File,
    *,
    trace: bool = False,
    users_own: bool = False,
    data: Mapping[str, Path] | None = None,
    limits: Limits | None = None,
) -> CocotbRun:
    """Run the tests in `test`, a Python module.

    A test that is the user's own is imported where it lies, beside its helpers, and gets the user's
    environment. Any other is written to the scratch folder under its path's name.
    """
    python = (settings.python if users_own else None) or Path(sys.executable)
    libraries, libpython, old = _locate(python)
    with staged((traced(design) if trace else design).sources, settings) as simulation:
        compiled = simulation.compile(design.top)
        if not compiled.ok:
            return CocotbRun(compiled, compiled=False)
        copy_data(data or {}, simulation.folder)
        env, paths = {}, [str(simulation.folder)]
        if users_own:
            env = {k: v for k, v in os.environ.items() if not k.startswith("COCOTB_") and k != "TMPDIR"}
            paths += [str(test.path.absolute().parent), *filter(None, [env.get("PYTHONPATH")])]
        module = test.path.stem
        if not users_own or not module.isidentifier() or module in sys.stdlib_module_names | {"test"}:
            module = module if not users_own else "cassrtl_test"
            (simulation.folder / f"{module}.py").write_text(test.text, encoding="utf-8")
        names = ("MODULE", "TOPLEVEL", "RANDOM_SEED")
        if not old:
            names = ("COCOTB_TEST_MODULES", "COCOTB_TOPLEVEL", "COCOTB_RANDOM_SEED")
        env |= dict(zip(names, (module, design.top, "1"), strict=True)) | {
            "TOPLEVEL_LANG": "verilog",
            "COCOTB_RESULTS_FILE": "results.xml",
            "COCOTB_ANSI_OUTPUT": "0",
            "PYGPI_PYTHON_BIN": str(python.absolute()),
            "VIRTUAL_ENV": str(python.absolute().parent.parent),
            "LIBPYTHON_LOC": libpython,
            "PYTHONPATH": os.pathsep.join(paths),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # cocotb starts pytest only to rewrite asserts
            # Rewriting asserts, so that they show their values, takes seconds if it covers every import.
            "COCOTB_REWRITE_ASSERTION_FILES": f"{module}.py" if users_own else "",
        }
        before = set(simulation.folder.glob("*.json"))
        limits = limits or simulation.limits
        limits = replace(limits, seconds=limits.seconds + _START_UP_SECONDS)
        outcome = simulation.run(limits, ("-M", libraries, "-m", "libcocotbvpi_icarus"), env)
        written = {p.name: simulation.read(p.name) for p in set(simulation.folder.glob("*.json")) - before}
        tests = _tests(simulation.read("results.xml")) if outcome.exceeded is None else ()
        return CocotbRun(outcome, True, tests, simulation.read(VCD_FILE), written)


def _tests(report: str) -> tuple[TestCase, ...]:
    tests = []
    for case in ElementTree.fromstring(report or "<none/>").iter("testcase"):
        name, failure = case.get("name", ""), case.find("failure")
        if failure is not None:
            message = failure.get("error_msg") or failure.get("message", "")
            tests.append(TestCase(name, False, failure.get("error_type", ""), message))
        elif case.find("skipped") is None:
            tests.append(TestCase(name, True))
    return tuple(tests)


@functools.cache
def _locate(python: Path) -> tuple[str, str, bool]:
    """cocotb's simulator libraries, libpython, and whether this cocotb is older than 2.0."""
    try:
        answer = subprocess.run(
            [python.absolute(), "-c", _LOCATE], capture_output=True, check=True, timeout=60, cwd="/"
        )
        libraries, libpython, old = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise CannotJudge(
            f"{python} is not a Python that has cocotb; install it there, or correct --python"
        ) from None
    if libpython is None:
        raise CannotJudge(f"{python} has no shared libpython, which cocotb needs; name another with --python")
    return libraries, libpython, old
