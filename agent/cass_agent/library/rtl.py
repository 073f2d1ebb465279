"""A module's body, from a template's shorthand for processes and states."""

import re
from dataclasses import dataclass, field

from cass_agent.library.ports import IDENTIFIER, Ports
from cass_agent.library.statements import Reader, Statement, block, lines

__all__ = ["Body"]

_ITEM = r"(ff|comb|latch|always_ff|assign|logic|localparam|states)\b"
_PROCESSES = {"comb": "always_comb", "latch": "always_latch"}
_DECLARATION = re.compile(r"(logic(?: signed)?(?: \[.*?\])?) (.*);")


@dataclass
class _Flops:
    """A process on the module's clock."""

    body: Statement
    resets: dict[str, str] = field(default_factory=dict)

    @property
    def registers(self) -> list[str]:
        targets = (re.sub(r"\[.*?\]+", "", text.partition(" <= ")[0]) for text in self.body.simple())
        return list(dict.fromkeys([*self.resets, *(n for text in targets for n in IDENTIFIER.findall(text))]))


class Body:
    def __init__(self, text: str, ports: Ports, one_hot: bool = False) -> None:
        self._ports = ports
        self._items: list[Statement | _Flops] = []
        reader = Reader(text)
        while reader.rest:
            if reader.take(r"states\b"):
                self._items += _states(re.findall(r"\w+", reader.through(";")), one_hot)
            elif reader.take(r"ff\b(?=\()"):
                pairs = (pair.partition("=") for pair in reader.through(")")[1:-1].split(", "))
                resets = {name: self._reset_value(name, value) for name, _, value in pairs}
                self._items.append(_Flops(_process(reader), resets))
            elif reader.take(r"ff\b"):
                self._items.append(_Flops(_process(reader)))
            elif head := reader.take(r"comb\b|latch\b|always_ff @\(.*?\)"):
                self._items.append(Statement("headed", _PROCESSES.get(head, head), (_process(reader),)))
            else:
                self._items.append(reader.statement())

    @property
    def registers(self) -> list[str]:
        return [name for item in self._items if isinstance(item, _Flops) for name in item.registers]

    @property
    def resets(self) -> dict[str, str]:
        return {n: v for item in self._items if isinstance(item, _Flops) for n, v in item.resets.items()}

    def separate_next_state(self) -> None:
        """Move the logic of each clocked process to a combinational one. Memories stay as they are."""
        types = {port.name: port.type for port in self._ports.outputs}
        for item in self._items:
            if isinstance(item, Statement) and (declared := _DECLARATION.fullmatch(item.text)):
                types |= dict.fromkeys(declared[2].split(", "), declared[1])
        for flops in [item for item in self._items if isinstance(item, _Flops)]:
            names = flops.registers
            if all(name in types for name in names):
                holds = (Statement("simple", f"{name}_nxt = {name};") for name in names)
                logic = Statement("headed", "always_comb", (block(*holds, flops.body.rewritten(_as_next)),))
                flops.body = block(*(Statement("simple", f"{name} <= {name}_nxt;") for name in names))
                at = self._items.index(flops)
                self._items[at:at] = [*(Statement("simple", f"{types[n]} {n}_nxt;") for n in names), logic]

    def text(self) -> str:
        items = (self._clocked(item) if isinstance(item, _Flops) else item for item in self._items)
        return "\n".join(f"  {line}" for item in items for line in lines(item))

    def _clocked(self, flops: _Flops) -> Statement:
        ports, body = self._ports, flops.body
        events = "negedge clk" if ports.falling else "posedge clk"
        if flops.resets:
            resets = (Statement("simple", f"{name} <= {value};") for name, value in flops.resets.items())
            body = Statement("if", "(rst)", (block(*resets), body))
            events += " or posedge rst" * ports.asynchronous
        return Statement("headed", f"always_ff @({events})", (body,))

    def _reset_value(self, name: str, value: str) -> str:
        """Zero if none is given. For `?`, a value that is drawn once for both designs."""
        if value != "?":
            return value or "0"
        draw = self._ports.draw
        width = next(port.width for port in self._ports.outputs if port.name == name)
        bits = draw.number(width)
        number = draw.rng.randrange(1, 1 << bits)
        if bits == 1:
            options = ["0", "0", "1"]
        elif draw.parameters:
            options = ["0", "0", "'1", "1"]
        else:
            options = ["0", "0", "'1", f"{bits}'h{number:X}", f"{bits}'d{number % 200}"]
        return str(draw.values.setdefault(f"reset of {name}", draw.rng.choice(options)))


def _process(reader: Reader) -> Statement:
    """A process runs to the next item, with no `begin` and `end`."""
    statements = []
    while reader.rest and not re.match(_ITEM, reader.rest):
        statements.append(reader.statement())
    return block(*statements)


def _states(names: list[str], one_hot: bool) -> list[Statement]:
    width = len(names) if one_hot else (len(names) - 1).bit_length()
    codes = ", ".join(f"{name} = {width}'d{1 << n if one_hot else n}" for n, name in enumerate(names))
    state = f"logic [{width - 1}:0] state;" if width > 1 else "logic state;"
    return [Statement("simple", f"localparam {codes};"), Statement("simple", state)]


def _as_next(assignment: str) -> str:
    target, _, value = assignment.partition(" <= ")
    # What stands in brackets is an index, and is read.
    target = re.sub(r"\[.*?\]+|(\w+)", lambda part: f"{part[1]}_nxt" if part[1] else part[0], target)
    return f"{target} = {value}"
