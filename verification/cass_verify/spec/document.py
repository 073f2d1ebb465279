"""A spec's text as lines, paragraphs and sentences, without the markup."""

import bisect
import functools
import itertools
import re
from dataclasses import dataclass, replace

from cass_verify.verdict import CannotJudge

__all__ = ["MAX_CHARACTERS", "MAX_LINE", "NAME", "Document", "Line", "plain"]

MAX_CHARACTERS = 1_000_000
MAX_LINE = 4000
"""A longer line is read as prose only, which bounds what any pattern over a line can cost."""

NAME = r"[A-Za-z_][A-Za-z0-9_]{0,127}"

_MARKER = re.compile(r"(#{1,6}) +|([-*+•◦·]|\d{1,3}[.)]) +")
_EMPHASIS = re.compile(
    r"`|(?<![\w)])\*\*(?! \w)|\*\*(?![\w(])|(?<=:)\*\*|(?<!\S)\*(?=[(A-Za-z])|(?<=[\w)])\*(?=[:,.]|$)"
    r"|\\(?=[_*\[\]])|</?(?:b|i|code|strong|em|tt)>"
)
_LOOKALIKES = str.maketrans(
    {"\u2212": "-", "\u2011": "-", "\u2019": "'", "\u2018": "'", "\u00d7": "*", "\u00a0": " ", "\ufeff": ""}
    | dict.fromkeys("│┃║", "|")
    | dict.fromkeys("─━═", "-")
    | dict.fromkeys("┌┐└┘├┤┬┴┼╔╗╚╝╠╣╦╩╬", "+")
    | {"→": "->", "⟶": "->"}
)


def plain(text: str) -> str:
    """The text without backticks, emphasis and Markdown escapes."""
    text = re.sub(r"\b__(\w{1,128}?)__\b", r"\1", text)
    return _EMPHASIS.sub("", re.sub(r"<br ?/?>", " ", text)).strip()


@dataclass(frozen=True)
class Line:
    number: int
    raw: str
    indent: int
    level: int
    """The depth of a Markdown heading; 0 for any other line."""
    bullet: bool
    text: str
    """What follows the bullet or heading mark, without markup."""
    fenced: bool

    @property
    def is_label(self) -> bool:
        """Whether it titles what follows, as a heading or as a few words on their own."""
        bold = self.raw.rstrip(" :").endswith("**")
        short = len(self.text) < 70 and (self.text.endswith(":") or bold or self.text.isupper())
        return bool(self.level) or short


class Document:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise CannotJudge(
                f"the spec has more than {MAX_CHARACTERS:,} characters; keep the part about this module"
            )
        self.source = text.replace("\r\n", "\n").replace("\r", "\n").translate(_LOOKALIKES)
        self.lines: list[Line] = []
        self._said: dict[str, bool] = {}
        fenced = False
        for number, written in enumerate(self.source.split("\n"), 1):
            raw = re.sub(r"^(> ?)+", "", written).replace("\t", "    ").rstrip()
            body = raw.lstrip()
            indent = len(raw) - len(body)
            if body.startswith(("```", "~~~")):
                fenced, body = not fenced, ""
            body = re.sub(r" {9,}", " " * 8, body)
            marker = _MARKER.match(body)
            level = len(marker[1] or "") if marker and not fenced else 0
            content = plain(body[marker.end() :] if marker else body)
            self.lines.append(Line(number, raw, indent, level, bool(marker and marker[2]), content, fenced))

        for index, (title, underline) in enumerate(itertools.pairwise(self.lines)):
            is_short = re.fullmatch(r"[A-Z](\w| \w){1,60}", title.text) and not title.level
            if is_short and re.fullmatch(r"-{3,}|={3,}", underline.raw):
                self.lines[index] = replace(title, level=2)

    @functools.cached_property
    def paragraphs(self) -> list[tuple[int, str]]:
        """Each paragraph, heading, list item or table row on one line, with the number of its first line."""
        found: list[tuple[int, list[str]]] = []
        runs_on = False
        for line in self.lines:
            alone = bool(line.level) or "|" in line.text or bool(re.search(r"[^.] {2}", line.text))
            labelled = re.match(r"\w+( \w+)?:", line.text)
            if line.text and runs_on and not (alone or line.bullet or labelled):
                found[-1][1].append(line.text)
            elif line.text:
                found.append((line.number, [line.text]))
            runs_on = bool(line.text) and not alone and not (line.indent and len(line.text) < 30)
        return [(number, " ".join(parts)) for number, parts in found]

    @functools.cached_property
    def sentences(self) -> list[tuple[int, str]]:
        return [
            (number, sentence[:MAX_LINE])
            for number, paragraph in self.paragraphs
            for sentence in re.split(r"(?<=[^.][.?!]) +(?=[A-Za-z])", paragraph)
        ]

    @functools.cached_property
    def prose(self) -> str:
        return "\n".join(paragraph for _, paragraph in self.paragraphs)

    @functools.cached_property
    def quoted(self) -> dict[str, None]:
        """The names that open a code span or a bold span, in order."""
        spans = re.finditer(r"`([^`\n]{1,200})`|\*\*(\w{1,128})\*\*", self.source)
        names = (re.fullmatch(rf" ?({NAME}) ?([\[(].*)?", span[1] or span[2]) for span in spans)
        return dict.fromkeys(name[1] for name in names if name)

    def is_code(self, name: str) -> bool:
        """Whether the word is written as an identifier, and so cannot be plain English."""
        return bool(re.search(r"_|[a-z][A-Z]|[A-Za-z]\d", name)) or name in self.quoted

    def lead_in(self, number: int) -> str:
        """The paragraph that ends just above this line."""
        index = bisect.bisect_left(self.paragraphs, (number, ""))
        return self.paragraphs[index - 1][1][-600:] if index else ""

    def says(self, pattern: str) -> bool:
        if pattern not in self._said:
            self._said[pattern] = bool(re.search(pattern, self.prose, re.I))
        return self._said[pattern]
