"""A template's prioritised rules: which of them a task has, in what order, and their code."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

__all__ = ["Rule", "draw_rules", "rules_as_case", "rules_as_chain"]

_FEWEST = 3


@dataclass(frozen=True)
class Rule:
    condition: str
    """Verilog, or `else` for the rule that applies when no other does."""
    when: str
    effect: str
    code: str


def draw_rules(text: str, rng: random.Random) -> list[Rule]:
    """Highest priority first. A line marked `?` may be left out, and one marked `=` keeps its place."""
    lines = text.splitlines()
    for line in rng.sample(lines, len(lines)):
        if line.startswith("?") and len(lines) > _FEWEST and rng.random() < 0.4:
            lines.remove(line)
    movable = [line for line in lines if not line.startswith(("=", "else"))]
    order = iter(rng.sample(movable, len(movable)))
    return [_rule(next(order) if line in movable else line) for line in lines]


def _rule(line: str) -> Rule:
    condition, *words, code = line.lstrip("?=").split(" :: ")
    plain = re.sub(r"(!?)(\w+)", lambda name: f"`{'-' if name[1] else '+'}{name[2]}`", condition)
    when = words[0] if len(words) > 1 else plain.replace("&&", "and").replace("||", "or")
    return Rule(condition, when, words[-1], code)


def rules_as_chain(rules: Sequence[Rule]) -> str:
    return " else ".join(
        f"{'' if rule.condition == 'else' else f'if ({rule.condition}) '}begin {rule.code} end"
        for rule in rules
    )


def rules_as_case(rules: Sequence[Rule]) -> str:
    arms = (f"{'default' if r.condition == 'else' else r.condition}: begin {r.code} end" for r in rules)
    return f"case (1'b1) {' '.join(arms)} endcase"
