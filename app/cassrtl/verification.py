"""`cassrtl.verify`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cass_verify.checker import Checker, Oracles
from cass_verify.preprocess import File
from cass_verify.verdict import CannotJudge, Result, Verdict
from cassrtl.config import Config
from cassrtl.inputs import Paths, Text, as_file, as_paths
from cassrtl.output import OutputFolder

__all__ = ["MAX_MUTANTS", "verify"]

MAX_MUTANTS = 10_000


def verify(
    design: Text | Iterable[Text],
    *,
    spec: Text | File | None = None,
    testbench: Paths = None,
    reference: Text | None = None,
    top: str | None = None,
    mutants: int = 0,
    output: Text | None = None,
    **options: Any,
) -> Result:
    """Check RTL by its oracles, with no model. `design` and `spec` are paths, or the text itself.

    `options` are the command's, such as `timeout=5` or `param={"WIDTH": 8}`.
    A job that cannot be judged is a result with the verdict `error`, not an exception.
    """
    try:
        config = Config.load(**options)
        if not 0 <= mutants <= MAX_MUTANTS:
            raise CannotJudge(f"--mutants is {mutants}; give 0 to {MAX_MUTANTS:,}")
        designs = [design] if isinstance(design, str | os.PathLike) else list(design)
        files = [as_file(item, f"design{index or ''}.sv") for index, item in enumerate(designs)]
        files += map(File.read, config.listed().files)
        if not files:
            raise CannotJudge("there is no design to verify; name its files, or list them with -f")
        oracles = Oracles(
            None if spec is None else as_file(spec, "spec.md"),
            as_paths(testbench),
            None if reference is None else Path(reference),
        )
        inputs = [*(file.path for file in files), *oracles.testbenches]
        folder = None if output is None else OutputFolder(Path(output), inputs)
        if folder:
            folder.claim()
        result = Checker(oracles, config.settings(), top, files).examine(mutants=mutants)
        if folder:
            from cass_verify.report import evidence

            folder.write(result.to_json(), evidence(result))
    except CannotJudge as error:
        return Result(Verdict.ERROR, str(error))
    return result
