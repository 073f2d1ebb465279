"""A task's interface: its ports, their names and polarities, and its clock and reset."""

import functools
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cass_agent.library.draw import Draw

__all__ = ["IDENTIFIER", "Port", "Ports"]

IDENTIFIER = re.compile(r"(?<![\w'$])[a-z]\w*")
_PORT = re.compile(r"([\w|]+)(?:\[(.+)\](s?))?")
_LEVELS = (("low", "high"), ("low", "high"), ("0", "1"))
_ACTIVE_LOW_CHANCE = 0.14


@functools.cache
def _names() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Port:
    name: str
    """As the template knows it."""
    direction: str
    width: str
    signed: bool
    aliases: tuple[str, ...] = ()
    meaning: str = ""

    @property
    def range(self) -> str:
        top = self.width.removesuffix("+1") if self.width.endswith("+1") else f"{self.width}-1"
        return "" if self.width == "1" else f"[{int(self.width) - 1 if self.width.isdigit() else top}:0]"

    @property
    def type(self) -> str:
        return " ".join(filter(None, ("logic", "signed" * self.signed, self.range)))


class Ports:
    """Templates are written with fixed names and active-high inputs; `code` and `prose` translate."""

    def __init__(self, draw: Draw, template: str, first: str, second: str, prose: str) -> None:
        self.draw, rng = draw, draw.rng
        self.clocked = bool(re.search(r"\bff\b", first))
        self.has_reset = "ff(" in first
        self.falling = self.clocked and rng.random() < 0.08
        self.asynchronous = rng.random() < 0.5 or not self.has_reset
        used = set(IDENTIFIER.findall(first))
        own = [*self._declared("in", "input"), *self._declared("out", "output")]
        timing = ["clk"] * self.clocked + ["rst"] * self.has_reset
        self.all = [Port(name, "input", "1", False) for name in timing] + [p for p in own if p.name in used]

        # Only an input that the spec speaks of by its level alone can change polarity.
        spans = re.findall(r"`([^`]*)`", prose)
        by_level = {span[1:] for span in spans if span[0] in "+-"}
        by_value = {name for span in spans if span[0] not in "+-=" for name in IDENTIFIER.findall(span)}
        free = [port.name for port in self.inputs if port.name in by_level - by_value]
        self.active_low = {name for name in free if rng.random() < _ACTIVE_LOW_CHANCE}
        if self.has_reset and rng.random() < 0.5:
            self.active_low.add("rst")

        self._convention = rng.choice(("plain", "plain", "plain", "prefix", "suffix"))
        self._spelled = self._draw_names(used | set(IDENTIFIER.findall(second)))
        self.top = self._spelled["module_name"] = self._draw_top(template)

    @property
    def inputs(self) -> list[Port]:
        return [port for port in self.all if port.direction == "input"]

    @property
    def outputs(self) -> list[Port]:
        return [port for port in self.all if port.direction == "output"]

    def header(self) -> str:
        values = self.draw.constants
        parameters = ",\n".join(f"  parameter {n} = {values[key]}" for key, n in self.draw.parameters.items())
        ports = ",\n".join(
            f"  {p.direction} {self.draw.fill(p.type)} {self._spelled[p.name]}" for p in self.all
        )
        return f"module {self.top} " + f"#(\n{parameters}\n) " * bool(parameters) + f"(\n{ports}\n);"

    def code(self, text: str) -> str:
        for name in self.active_low:
            text = re.sub(rf"posedge {name}\b", f"negedge {name}", text)
            text = re.sub(rf"(?<![\w'])(?<!edge )([!~]?){name}\b", _inverted, text)
        return self._renamed(self.draw.fill(text))

    def prose(self, text: str) -> str:
        """In backticks, `+en` says that it is asserted, `-en` that it is not, and `=en` only names it."""
        levels = self.draw.rng.choice(_LEVELS)
        # Names such as `a` or `load` would be lost among the words.
        quote = "" if self._convention != "plain" and self.draw.rng.random() < 0.4 else "`"

        def span(match: re.Match[str]) -> str:
            sign, inner = match[1], match[2]
            level = f" is {levels[(sign == '+') != (inner in self.active_low)]}" if sign in ("+", "-") else ""
            return f"{quote}{self._renamed(inner)}{quote}{level}"

        text = re.sub(r"`([-+=](?=\w+`))?([^`]*)`", span, self.draw.fill(text))
        return re.sub(r"\b([Aa]) (?=(8|11|18)\b)", r"\1n ", text)

    def _renamed(self, text: str) -> str:
        return IDENTIFIER.sub(lambda name: self._spelled.get(name[0], name[0]), text)

    def _declared(self, field: str, direction: str) -> list[Port]:
        ports = []
        for names, width, signed in (_PORT.findall(word)[0] for word in self.draw.field(field).split()):
            name, *aliases = names.split("|")
            shared, _, meaning = _names()["ports"].get(name, "").partition(": ")
            ports.append(
                Port(name, direction, width or "1", bool(signed), tuple(aliases or shared.split()), meaning)
            )
        return ports

    def _draw_names(self, taken: set[str]) -> dict[str, str]:
        rng, spelled = self.draw.rng, {}
        # Operands are renamed in step, so that `op_a` goes with `op_b`.
        step = rng.randrange(60)
        for port in self.all:
            low = port.name in self.active_low
            options = [port.name, *port.aliases]
            name = options[step % len(options)] if len(port.name) == 1 else rng.choice(options)
            if port.name == "clk":
                name = rng.choice(_names()["clocks"])
            elif port.name == "rst":
                name = rng.choice([*_names()["resets"], "arst" if self.asynchronous else "srst"])
            name = port.name if name in taken else name
            taken.add(name)
            side = port.direction[0]
            if self._convention == "suffix":
                name = f"{name}_{'n' * low}{side}"
            else:
                name = f"{side}_" * (self._convention == "prefix") + name
                name += rng.choice(("_n", "_n", "n", "_b") if port.name == "rst" else ("_n",)) * low
            spelled[port.name] = name
        return spelled

    def _draw_top(self, template: str) -> str:
        rng = self.draw.rng
        prefix, suffix = rng.choice(_names()["prefixes"]), rng.choice(_names()["suffixes"])
        camel = template.title().replace("_", "")
        opaque = f"{prefix}_{suffix}{rng.randrange(10)}"
        return rng.choice((template, template, f"{prefix}_{template}", f"{template}_{suffix}", camel, opaque))


def _inverted(use: re.Match[str]) -> str:
    return use[0][1:] if use[1] else f"!{use[0]}"
