"""What the user gave to judge a design by, read once for all candidates."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pyslang.syntax import SyntaxKind

from cass_verify.dependencies import dependencies
from cass_verify.design import Design, roots
from cass_verify.oracle import Oracle
from cass_verify.preprocess import File, preprocess
from cass_verify.settings import Settings
from cass_verify.source import Source, combine, find
from cass_verify.testbench.kit import Kit
from cass_verify.verdict import CannotJudge

__all__ = ["Job", "Oracles"]


@dataclass(frozen=True)
class Oracles:
    spec: File | None = None
    testbenches: tuple[Path, ...] = ()
    """With any helper files."""
    reference: Path | None = None
    extra: tuple[Oracle, ...] = ()


class Job:
    """`given` is the user's own RTL: the whole design, or the modules that a candidate may use."""

    def __init__(self, oracles: Oracles, settings: Settings, top: str | None, given: Sequence[File]) -> None:
        self.oracles, self.settings, self.named_top = oracles, settings, top
        self.spec = None
        if oracles.spec:
            from cass_verify.spec import read_spec

            if not oracles.spec.text.strip():
                raise CannotJudge(f"the spec {oracles.spec.path} is empty; describe the module in it")
            self.spec = read_spec(oracles.spec.text)
        # `verify *.v --testbench tb.v` names the testbench twice.
        theirs = {os.path.realpath(path) for path in (*oracles.testbenches, oracles.reference) if path}
        unique = list({os.path.realpath(file.path): file for file in given}.values())
        self.files = [file for file in unique if os.path.realpath(file.path) not in theirs] or unique
        self.kit = Kit(oracles.testbenches, settings, self.files)
        self.given = tuple(map(self._without_testbench, preprocess(self.files, settings)))
        self.given_modules = {name for source in self.given for name in source.modules}
        self.reference_sources: tuple[Source, ...] = ()
        if oracles.reference:
            self.reference_sources = preprocess([File.read(oracles.reference)], settings, self.files)

    @property
    def spec_name(self) -> str | None:
        return self.spec.interface.name if self.spec else None

    @functools.cached_property
    def wanted_top(self) -> str | None:
        """The name that a module still to be written must have, if anything says."""
        known = self.given_modules | {name for source in self.reference_sources for name in source.modules}
        if self.named_top or self.spec_name in self.kit.wanted:
            return self.named_top or self.spec_name
        tested = self.kit.under_test(known) or self.kit.under_test(self.given_modules)
        if len(tested) > 1:
            raise CannotJudge(f"the testbench could be testing {' or '.join(tested)}; name one with --top")
        return next(iter([*tested, *filter(None, [self.spec_name]), *roots(self.reference_sources)]), None)

    def top_of(self, sources: Sequence[Source]) -> str | None:
        """The module to judge among these sources. It is not one of theirs if they lack the one wanted."""
        modules, tops = [name for source in sources for name in source.modules], roots(sources)
        if self.named_top or self.spec_name in modules:
            return self.named_top or self.spec_name
        tested = [name for name in modules if name in self.kit.wanted]
        if not tested and (absent := self.kit.under_test(modules)):
            return absent[0]
        if not tested and self.spec_name:
            return self.spec_name
        named_alike = [name for name in modules if name in roots(self.reference_sources)]
        choices = [name for name in tested if name in tops] or tested or named_alike or tops
        if len(choices) > 1:
            raise CannotJudge(f"the top module could be {' or '.join(choices[:5])}; name one with --top")
        return next(iter(choices or modules), None)

    def describes(self, design: Design) -> bool:
        """Whether the spec is of the top module, and not of some other module in the design."""
        return self.spec_name == design.top or self.spec_name not in design.module_names

    def check_agreement(self, top: str) -> None:
        """A testbench that connects a port which the spec rules out can pass no design."""
        if not self.spec or not self.spec.complete or self.spec_name not in (None, top):
            return
        for source, node in self.kit.instantiations(top):
            for connection in find(node, SyntaxKind.NamedPortConnection):
                if not self.spec.interface.port(name := connection.name.valueText):
                    raise CannotJudge(
                        f"{source.where(connection)}: the testbench connects a port {name}, "
                        "which the spec does not list; make the two agree"
                    )

    def reference(self, top: str) -> Design | None:
        sources = self.reference_sources
        if not sources:
            return None
        path, tops = sources[0].path, roots(sources)
        if sources[0].syntax_errors and not tops:
            raise CannotJudge(f"the reference does not compile: {sources[0].syntax_errors[0]}; fix it")
        if not tops:
            raise CannotJudge(f"the reference {path} holds no module; give a Verilog design")
        if len(tops) > 1 and top not in sources[0].modules:
            raise CannotJudge(f"the reference could be {' or '.join(tops)}; keep one top module in {path}")
        # It may share the user's packages and submodules, but never the module that it judges.
        spare = [source.without({top, *sources[0].modules}) for source in self.given]
        needed = dependencies(sources, {top}, spare, self.settings, "`include")
        design = Design(combine([*sources, *needed]), tops[0] if len(tops) == 1 else top)
        return design.with_parameters(self.settings.parameters)

    def _without_testbench(self, source: Source) -> Source:
        """One file may hold both the design and its testbench."""
        if not any(os.path.realpath(source.path) == os.path.realpath(p) for p in self.oracles.testbenches):
            return source
        benches = [name for name in roots([source]) if not Design((source,), name).interface.ports]
        return source.without(benches)
