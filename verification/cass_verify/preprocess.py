"""From files as people save them to `Source`s."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyslang import Bag, DiagnosticEngine, Diags, DiagSubsystem, LanguageVersion, SourceManager
from pyslang.ast import VisitAction
from pyslang.parsing import LexerOptions, ParserOptions, PreprocessorOptions, Token, TokenKind, TriviaKind
from pyslang.syntax import SyntaxKind, SyntaxTree

from cass_verify import sandbox
from cass_verify.datafiles import locate_data
from cass_verify.settings import Settings
from cass_verify.source import Node, Source, tokens
from cass_verify.text import MAX_FILE_BYTES, read_text
from cass_verify.verdict import CannotJudge

__all__ = ["MAX_NESTING", "File", "MissingInclude", "preprocess"]

MAX_NESTING = 2000
_MAX_INCLUDE_DEPTH = 64
_MAX_INCLUDES = 10_000

_KEPT = (SyntaxKind.TimeScaleDirective, SyntaxKind.DefaultNetTypeDirective)
_DEFAULTS = ("`timescale 1ns/1ps", "`default_nettype wire")
_VHDL = re.compile(r"^\s*(library\s+ieee\s*;|(entity|architecture\s+\w+\s+of)\s+\w+\s+is\b)", re.I | re.M)


class MissingInclude(CannotJudge):
    def __init__(self, where: str, name: str) -> None:
        super().__init__(f"{where}: the included file {name} was not found; add its folder with -I")
        self.name = name


@dataclass(frozen=True)
class File:
    path: Path
    text: str = field(repr=False)
    trusted: bool = True
    """False for a model's code, which may not read other files."""

    @staticmethod
    def read(path: Path) -> "File":
        return File(path, read_text(path))


def preprocess(
    files: Sequence[File], settings: Settings, context: Sequence[File] = (), absent: Sequence[str] = ()
) -> tuple[Source, ...]:
    """One source for each file, whatever their order.

    A file of nothing but macros applies to all the others. Any other macro crosses from one file to
    another, or from `context`, only if it is used there and would otherwise be undefined.
    Includes named in `absent` are taken as empty.
    """
    for file in files:
        _refuse_runaway(file, settings)
    readings = [_Reading(file, settings, "", absent) for file in files]
    common = "".join(text for r in readings if not r.tree.root.members for text in r.macros.values())
    if common and len(readings) > 1:
        readings = [
            _Reading(r.file, settings, common, absent) if r.tree.root.members else r for r in readings
        ]
    if any(reading.undefined for reading in readings):
        providers = [*(_Reading(file, settings, "", absent) for file in context), *readings]
        known = {name: text for provider in providers for name, text in provider.macros.items()}
        for index, reading in enumerate(readings):
            prelude = common
            while lacking := [
                known[n] for n in sorted(reading.undefined) if n in known and known[n] not in prelude
            ]:
                prelude += "".join(lacking)
                readings[index] = reading = _Reading(reading.file, settings, prelude, absent)
    return tuple(reading.source() for reading in readings)


def _refuse_runaway(file: File, settings: Settings) -> None:
    """A few macros can expand to terabytes. pyslang runs in this process, so Icarus tries them first."""
    if "`define" not in file.text and not (file.trusted and "`include" in file.text):
        return
    options = [f"-I{folder}" for folder in _search_path(file, settings) if file.trusted]
    options += [f"-D{name}={value}" for name, value in settings.defines.items()]
    with sandbox.scratch() as folder:
        (folder / "file.sv").write_text(file.text, encoding="utf-8")
        command = [
            str(settings.toolchain.iverilog()),
            "-E",
            "-grelative-include",
            "-o",
            "-",
            *options,
            "file.sv",
        ]
        if sandbox.run(command, folder, sandbox.Limits(10, output_bytes=MAX_FILE_BYTES)).exceeded:
            raise CannotJudge(
                f"{file.path} expands to more than {MAX_FILE_BYTES >> 20} MB; "
                "look for a macro or an include that uses itself"
            )


def _search_path(file: File, settings: Settings) -> list[Path]:
    return [folder.absolute() for folder in (file.path.parent, *settings.include_dirs, Path())]


class _Reading:
    """One pass of the preprocessor and the parser over one file."""

    manager: Any
    tree: Any
    errors: list[Any]

    def __init__(self, file: File, settings: Settings, prelude: str, absent: Sequence[str]) -> None:
        self.file, self.settings, self.prelude = file, settings, prelude
        self.included = {file.path.absolute().parent / name: "" for name in absent}
        self.macros: dict[str, str] = {}
        self.old_keywords = False
        self.depth = 1 if file.trusted else 0
        self._parse()
        if file.trusted:
            self._follow_includes()
        if self.errors and file.path.suffix.lower() in (".v", ".vh"):
            modern = self.manager, self.tree, self.errors
            self.old_keywords = True
            self._parse()
            if self.errors:
                self.old_keywords = False
                self.manager, self.tree, self.errors = modern
        self._refuse_unreadable()
        self.undefined = {str(e.args[0]).lstrip("`") for e in self.errors if e.code == Diags.UnknownDirective}
        self.tokens = list(self._walk(tokens(self.tree.root)))

    def _parse(self) -> None:
        self.manager = manager = SourceManager()
        manager.setDisableProximatePaths(True)
        preprocessor, lexer, parser = PreprocessorOptions(), LexerOptions(), ParserOptions()
        preprocessor.predefines = ["__ICARUS__=1", *(f"{k}={v}" for k, v in self.settings.defines.items())]
        preprocessor.undefines = ["__slang__"]
        preprocessor.additionalIncludePaths = _search_path(self.file, self.settings)
        preprocessor.maxIncludeDepth = self.depth
        parser.maxRecursionDepth = MAX_NESTING
        if self.old_keywords:
            preprocessor.languageVersion = lexer.languageVersion = LanguageVersion.v1364_2005
        own = self.file.path.resolve()
        for path, text in {path.resolve(): text for path, text in self.included.items()}.items():
            if path != own:
                manager.assignText(str(path), text)
        buffers = [manager.assignText(self.prelude), manager.assignText(str(own), self.file.text + "\n")]
        self.tree = SyntaxTree.fromBuffers(buffers, manager, Bag([preprocessor, lexer, parser]))
        self.errors = [diagnostic for diagnostic in self.tree.diagnostics if diagnostic.isError()]
        self.names: dict[int, str] = {buffers[1].id.id: str(self.file.path)}

    def _follow_includes(self) -> None:
        """Go down a level at a time, so that each file is read as any other is, and a cycle shows early."""
        while True:
            includes = [include.buffer for include in self.tree.getIncludeDirectives() if include.buffer]
            fresh = {Path(self.manager.getFullPath(buffer.id)) for buffer in includes} - self.included.keys()
            deeper = any(error.code == Diags.ExceededMaxIncludeDepth for error in self.errors)
            if not fresh and not deeper:
                return
            self.depth += deeper
            if self.depth > _MAX_INCLUDE_DEPTH or len(includes) > _MAX_INCLUDES:
                raise CannotJudge(
                    f"{self.file.path} has includes without end; look for one that includes itself"
                )
            self.included |= {path: read_text(path) for path in fresh}
            self._parse()

    def _refuse_unreadable(self) -> None:
        path = self.file.path
        if path.suffix.lower() in (".vhd", ".vhdl") or (self.errors and _VHDL.search(self.file.text)):
            raise CannotJudge(f"{path} is VHDL; cassrtl reads only Verilog and SystemVerilog")
        for error in self.errors:
            if error.code == Diags.CouldNotOpenIncludeFile:
                raise MissingInclude("{}:{}".format(*self._origin(error.location)), str(error.args[0]))
        if any(error.code == Diags.ParseTreeTooDeep for error in self.errors) or _long_chain(self.tree.root):
            raise CannotJudge(f"{path} nests more than {MAX_NESTING} levels deep; split the expression")

    def _walk(self, found: Sequence[Node]) -> Iterator[Node]:
        """The tokens that were written, with those that the parser skipped and the directives that matter."""
        for token in found:
            for trivia in token.trivia:
                if trivia.kind == TriviaKind.SkippedTokens:
                    yield from self._walk(trivia.getSkippedTokens())
                elif trivia.kind == TriviaKind.SkippedSyntax:
                    yield from self._walk(tokens(trivia.syntax()))
                elif trivia.kind == TriviaKind.Directive:
                    directive = trivia.syntax()
                    if directive.kind in _KEPT:
                        yield " ".join(part.rawText for part in tokens(directive))
                    elif directive.kind == SyntaxKind.DefineDirective:
                        self.macros[directive.name.valueText] = f"{directive}\n"
            if not token.isMissing:
                yield token

    def _origin(self, location: Any) -> tuple[str, int]:
        location = self.manager.getFullyExpandedLoc(location)
        buffer = location.buffer
        if buffer.id not in self.names:
            self.names[buffer.id] = str(self.manager.getFullPath(buffer))
        return self.names[buffer.id], self.manager.getLineNumber(location)

    def source(self) -> Source:
        lines = [[directive] for directive in _DEFAULTS]
        origins = [(str(self.file.path), 1)] * len(lines)
        data: dict[str, Path] = {}
        current = None
        for token in self.tokens:
            if type(token) is str:
                lines.append([token])
                origins.append(origins[-1])
                current = None
                continue
            origin, text, kind = self._origin(token.location), token.rawText, token.kind
            if origin != current:
                lines.append([])
                origins.append(current := origin)
            if kind == TokenKind.Identifier:
                if self.old_keywords and _is_keyword(text):
                    text = "\\" + text
                text += " " * text.startswith("\\")
            elif kind == TokenKind.StringLiteral:
                text = text.replace("\\\n", "")
                if self.file.trusted:
                    folders = (Path(origin[0]).parent, *self.settings.include_dirs, Path())
                    text = f'"{locate_data(text[1:-1], folders, data)}"'
            elif "`" in text:
                text = "?"  # the parser has reported it; no other preprocessor may get to expand it
            lines[-1].append(" " + text if token.trivia else text)
        if any(error.code.getSubsystem() == DiagSubsystem.Preprocessor for error in self.errors):
            lines.append(["?"])  # something is missing from the text, so no tool may accept it
        engine = DiagnosticEngine(self.manager)
        errors = ("{}:{}: {}".format(*self._origin(e.location), engine.formatMessage(e)) for e in self.errors)
        text = "".join("".join(line) + "\n" for line in lines)
        return Source(self.file.path, text, tuple(origins), data, tuple(errors), tuple(self.included))


def _is_keyword(name: str) -> bool:
    tree = SyntaxTree.fromText(name, SourceManager())
    return name.islower() and bool(tree.root.getFirstToken().kind != TokenKind.Identifier)


def _long_chain(root: Node) -> bool:
    """Whether `a + b + c + ...` runs deep enough to overflow the stack. The parser does not count it."""
    depth = 0

    def descend(item: Node) -> Any:
        nonlocal depth
        depth = 0 if type(item) is Token else depth + 1
        return VisitAction.Interrupt if depth > MAX_NESTING else None

    root.visit(descend)
    return depth > MAX_NESTING
