"""How RTL is read and simulated."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cass_verify.toolchain import Toolchain
from cass_verify.verdict import CannotJudge

__all__ = ["Settings"]

_VALUE = re.compile(r"""("[^"\\\n]*")|([-+()\w .'<]+)""")


@dataclass(frozen=True)
class Settings:
    toolchain: Toolchain
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Values for the top module's parameters, as Verilog expressions."""
    timeout: float = 30.0
    """Seconds for one compilation or simulation."""
    proof_timeout: float = 10.0
    python: Path | None = None
    """The interpreter whose environment runs the user's cocotb tests."""
    pass_pattern: str | None = None
    fail_pattern: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 86_400:
            raise CannotJudge(f"--timeout is {self.timeout:g}; give seconds above 0, up to a day")
        for name, value in self.parameters.items():
            if not name.isidentifier() or not _VALUE.fullmatch(value):
                raise CannotJudge(
                    f"--param {name}={value} is not NAME=VALUE; give a number or a quoted string"
                )
        for name in self.defines:
            if not name.isidentifier():
                raise CannotJudge(f"-D {name} is not a macro's name; write NAME or NAME=VALUE")
        for pattern in filter(None, (self.pass_pattern, self.fail_pattern)):
            try:
                re.compile(pattern)
            except re.error as error:
                raise CannotJudge(f"{pattern!r} is not a regular expression ({error}); escape it") from None
        for folder in self.include_dirs:
            if not folder.is_dir():
                raise CannotJudge(f"the include folder {folder} does not exist; check -I")
