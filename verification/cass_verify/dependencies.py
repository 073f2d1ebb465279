"""Finding the modules and packages that a testbench or a reference uses and does not define."""

import os
from collections.abc import Collection, Sequence

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from cass_verify.design import instantiated
from cass_verify.preprocess import File, preprocess
from cass_verify.settings import Settings
from cass_verify.source import Source, find
from cass_verify.verdict import CannotJudge

__all__ = ["definers", "defines", "dependencies", "needs"]

_MAX_NEIGHBOURS = 5000


def defines(source: Source) -> set[str]:
    kinds = (SyntaxKind.ClassDeclaration, SyntaxKind.UdpDeclaration)
    names = {node.name.valueText for node in find(source.root, *kinds)}
    names |= {node.header.name.valueText for node in find(source.root, SyntaxKind.PackageDeclaration)}
    return names | source.modules.keys()


def needs(sources: Sequence[Source]) -> set[str]:
    names = instantiated(source.root for source in sources)
    for source in sources:
        names |= {item.package.valueText for item in find(source.root, SyntaxKind.PackageImportItem)}
        scoped = find(source.root, SyntaxKind.ScopedName)
        names |= {n.getFirstToken().valueText for n in scoped if n.separator.kind == TokenKind.DoubleColon}
    return names.difference(*map(defines, sources), {"std", "$unit"})


def dependencies(
    sources: Sequence[Source],
    known: Collection[str],
    spare: Sequence[Source],
    settings: Settings,
    option: str,
) -> list[Source]:
    """The further sources that these need, from `spare` or else from the files beside them."""
    found: list[Source] = []
    while lacking := sorted(needs([*sources, *found]) - set(known)):
        name = lacking[0]
        choices = [source for source in spare if name in defines(source)] or definers(name, sources, settings)
        if name.startswith("uvm_"):
            raise CannotJudge(
                f"{sources[0].path} uses UVM, which Icarus cannot simulate; use a plain testbench"
            )
        if not choices:
            raise CannotJudge(
                f"{sources[0].path} needs {name}, which no file defines; put its file beside it"
            )
        if len(choices) > 1:
            raise CannotJudge(
                f"{choices[0].path} and {choices[1].path} both define {name}; "
                f"name the right one with {option}"
            )
        found += choices
    return found


def definers(name: str, beside: Sequence[Source], settings: Settings) -> list[Source]:
    """The neighbouring files that define `name`: those named after it, or else most like the first source."""
    folders = dict.fromkeys([*(source.path.parent for source in beside), *settings.include_dirs])
    paths = sorted(path for folder in folders for path in folder.iterdir() if path.suffix in (".v", ".sv"))
    own = beside[0].path.name
    ranks = {p: (p.stem == name, len(os.path.commonprefix([p.name, own]))) for p in paths}  # noqa: RUF071
    found: list[Source] = []
    for path in sorted(ranks, key=ranks.__getitem__, reverse=True)[:_MAX_NEIGHBOURS]:
        if found and ranks[path] < ranks[found[0].path]:
            break
        try:
            file = File.read(path)
            if name in file.text and name in defines(source := preprocess([file], settings)[0]):
                found.append(source)
        except CannotJudge:
            continue  # a neighbour that cannot be read is none of this job's business
    return found
