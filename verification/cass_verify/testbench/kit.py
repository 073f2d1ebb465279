"""From the files given as testbenches to testbenches that run: which is which, and what else each needs."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from pyslang.syntax import SyntaxKind

from cass_verify.dependencies import definers, defines, dependencies, needs
from cass_verify.design import Design, instantiated, parameter_declarators, roots
from cass_verify.preprocess import File, MissingInclude, preprocess
from cass_verify.settings import Settings
from cass_verify.source import Edit, Node, Source, find
from cass_verify.testbench import flow
from cass_verify.testbench.cocotb_tests import CocotbTestbench
from cass_verify.testbench.verilog import VerilogTestbench
from cass_verify.verdict import CannotJudge

__all__ = ["Kit"]


class Kit:
    """The user's testbench files. `context` holds other files whose macros they may use."""

    def __init__(self, paths: Sequence[Path], settings: Settings, context: Sequence[File] = ()) -> None:
        self.settings, self.context = settings, context
        files = [File.read(path) for path in dict.fromkeys(paths)]
        for file in files:
            if not file.text.strip():
                raise CannotJudge(f"the testbench {file.path} is empty; give one that checks the design")
        modules = [CocotbTestbench(file, settings) for file in files if file.path.suffix == ".py"]
        self.cocotb = [
            module for module in modules if module.tree and "cocotb" in module.file.text
        ] or modules
        self.sources = self._read([file for file in files if file.path.suffix != ".py"])
        self.modules = {name: node for source in self.sources for name, node in source.modules.items()}
        self.wanted = instantiated(source.root for source in self.sources)
        """Every module that they instantiate."""

    def under_test(self, known: Collection[str]) -> list[str]:
        """The modules that they may be testing, besides the `known` ones."""
        included = {n for s in self.sources for n, m in s.modules.items() if not _written_in(s, m)}
        missing = sorted(self.wanted - set(known) - (self.modules.keys() - included))
        if len(missing) > 1:
            named = [name for name in missing if any("ut" in i.lower() for i in self.instance_names(name))]
            absent = [
                name
                for name in missing
                if name not in included and not definers(name, self.sources, self.settings)
            ]
            return next((choice for choice in (absent, named) if len(choice) == 1), missing)
        return missing

    def has_parameter(self, name: str) -> bool:
        return any(name in parameter_declarators(module) for module in self.modules.values())

    def instantiations(self, module: str) -> list[tuple[Source, Node]]:
        return [
            (source, node)
            for source in self.sources
            for node in find(source.root, SyntaxKind.HierarchyInstantiation)
            if node.type.valueText == module
        ]

    def instance_names(self, module: str) -> list[str]:
        nodes = [node for _, node in self.instantiations(module)]
        return [name.name.valueText for node in nodes for name in find(node, SyntaxKind.InstanceName)]

    def testbenches(
        self, top: str, provided: Sequence[Source], spare: Sequence[Source] = ()
    ) -> list[VerilogTestbench | CocotbTestbench]:
        """One for each module that drives `top`, and one for each cocotb file.

        `provided` comes with the design. Anything else that is needed is sought in `spare`, then in
        the files beside the testbenches.
        """
        for source in self.sources:
            if source.syntax_errors and not instantiated([source.root]):
                raise CannotJudge(f"the testbench does not compile: {source.syntax_errors[0]}; fix it")
        theirs = {os.path.realpath(source.path) for source in provided}
        sources = [_without_design(source, top, theirs) for source in self.sources]
        if top in self.wanted:
            known = {top} | {name for source in provided for name in defines(source)}
            helpers = dependencies(sources, known, spare, self.settings, "--testbench")
            sources += [_without_design(source, top, theirs) for source in helpers]
        drivers = {
            index: [name for name in source.modules if _drives(name, top, sources, source)]
            for index, source in enumerate(sources[: len(self.sources)])
        }
        used = instantiated(source.root for source in sources)
        entries = [(index, name) for index, names in drivers.items() for name in names if name not in used]
        benches = []
        for index, name in entries:
            # Another testbench's file is left out, unless this one needs something from it.
            own = [sources[index], *(s for i, s in enumerate(sources) if i not in dict(entries))]
            own += [
                sources[i] for i in dict(entries) if i != index and needs(own) & sources[i].modules.keys()
            ]
            companions = [r for r in roots(own[: len(self.sources)]) if _is_companion(r, top, own)]
            own[0] = self._with_parameters(own[0], name)
            label = sources[index].path.name
            benches.append(VerilogTestbench(label, tuple(own), (name, *companions), top, self.settings))
        if self.sources and not benches and not self.cocotb:
            raise CannotJudge(
                f"the testbench {self.sources[0].path} does not instantiate {top}; make it do so"
            )
        if self.cocotb and len(benches) == 1 and not flow.reports(benches[0].sources):
            return [CocotbTestbench(module.file, self.settings, benches[0]) for module in self.cocotb]
        for bench in benches:
            bench.check_ends()
        return [*benches, *self.cocotb]

    def _read(self, files: Sequence[File]) -> tuple[Source, ...]:
        """A testbench may include the design's own file, which need not exist yet."""
        try:
            return preprocess(files, self.settings, self.context)
        except MissingInclude as error:
            if Path(error.name).suffix not in (".v", ".sv"):
                raise
            sources = preprocess(files, self.settings, self.context, absent=[error.name])
            if Path(error.name).stem not in instantiated(source.root for source in sources):
                raise
            return sources

    def _with_parameters(self, source: Source, root: str) -> Source:
        """`--param` also sets the testbench's parameter of that name, which it would hand down."""
        declared = parameter_declarators(source.modules[root])
        values = self.settings.parameters
        return source.edited(
            Edit.replacing(declared[n], f"{n} = {values[n]}") for n in values if n in declared
        )


def _written_in(source: Source, module: Node) -> bool:
    return source.where(module).rpartition(":")[0] == str(source.path)


def _without_design(source: Source, top: str, design_files: set[str]) -> Source:
    """The source without the modules that the design supplies, which it may have included."""

    def supplied(name: str, module: Node) -> bool:
        origin = os.path.realpath(source.where(module).rpartition(":")[0])
        return name == top or (origin in design_files and not _written_in(source, module))

    return source.without([name for name, module in source.modules.items() if supplied(name, module)])


def _drives(name: str, top: str, sources: Sequence[Source], home: Source) -> bool:
    modules = {n: module for source in (*sources, home) for n, module in source.modules.items()}
    reached = [name]
    for current in reached:
        if current in modules:
            reached += sorted(instantiated([modules[current]]) - set(reached))
    return top in reached


def _is_companion(root: str, top: str, sources: Sequence[Source]) -> bool:
    """Whether a module is meant to run beside the testbench, as a monitor or a watchdog is."""
    home = next(source for source in sources if root in source.modules)
    portless = not Design((home,), root).interface.ports
    return portless and not instantiated([home.modules[root]]) and not _drives(root, top, sources, home)
