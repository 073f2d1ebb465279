"""The templates in `groups/`, their splits, and how one becomes a task."""

import configparser
import functools
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cass_agent.library.draw import Draw
from cass_agent.library.ports import Ports
from cass_agent.library.rtl import Body
from cass_agent.library.rules import draw_rules, rules_as_case, rules_as_chain

__all__ = ["Exercise", "Split", "Template", "templates"]

Split = Literal["train", "validation", "kept-out"]

_VALIDATION_PERCENT = 15
_TICKET_RULES = 3


@dataclass(frozen=True)
class Exercise:
    id: str
    template: str
    family: str
    group: str
    split: Split
    ticket: bool
    top: str
    spec: str
    header: str
    """The module's header, through its closing `);`."""
    designs: tuple[str, str]
    """Whole modules that begin with the header. The first is the one to learn from."""


@dataclass(frozen=True)
class Template:
    name: str
    family: str
    group: str
    split: Split
    fields: Mapping[str, str] = field(repr=False, compare=False)

    @property
    def ticket(self) -> bool:
        """Whether its spec is a list of rules that interact."""
        return "rules" in self.fields or len(re.findall(r"^- ", self.fields["spec"], re.M)) >= _TICKET_RULES

    def draw(self, seed: int) -> Exercise:
        draw = Draw(f"{self.name}/{seed}", self.fields)
        rules = draw_rules(draw.field("rules"), draw.rng)
        first = draw.field("a").replace("RULES", rules_as_chain(rules))
        second = (draw.field("b") or draw.field("a")).replace("RULES", rules_as_case(rules))
        prose = "\n".join([draw.field("spec"), *(f"{rule.when} {rule.effect}" for rule in rules)])
        ports = Ports(draw, self.name, first, second, prose)
        body, other = Body(first, ports), Body(second, ports, one_hot=True)
        if "b" not in self.fields:
            other.separate_next_state()
        header = ports.header()
        spec = draw.frame(ports=ports, body=body, rules=rules, ticket=self.ticket)
        a, b = (f"{header}\n{ports.code(design.text())}\nendmodule\n" for design in (body, other))
        return Exercise(
            id=f"{self.name}-{seed}",
            template=self.name,
            family=self.family,
            group=self.group,
            split=self.split,
            ticket=self.ticket,
            top=ports.top,
            spec=ports.prose(spec).replace("HEADER", f"```verilog\n{header}\n```"),
            header=header,
            designs=(a, b),
        )


def templates(split: Split | None = None) -> Sequence[Template]:
    """In the order of their groups' names, and within a group as written."""
    return tuple(template for template in _load() if split in (None, template.split))


@functools.cache
def _load() -> tuple[Template, ...]:
    found = []
    for path in sorted(Path(__file__).with_name("groups").glob("*.ini")):
        group = configparser.ConfigParser(interpolation=None, delimiters=(":",), comment_prefixes=("#",))
        group.read(path, encoding="utf-8")
        for name in group.sections():
            fields = dict(group[name])
            held_out = zlib.crc32(name.encode()) % 100 < _VALIDATION_PERCENT
            split: Split = "kept-out" if "kept-out" in fields else "validation" if held_out else "train"
            found.append(Template(name, fields["family"], path.stem, split, fields))
    return tuple(found)
