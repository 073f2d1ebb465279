"""One seed's values for a template: its constants, its choices, and its text with both filled in."""

import functools
import random
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from cass_agent.library import tables

__all__ = ["Draw"]

_CHOICE = re.compile(r"«(?:([a-z]\w*):)?([^«»]*)»")
_WIDTHS = (4, 4, 5, 6, 8, 8, 8, 10, 12, 16, 16, 24, 32)
_WIDTH_NAMES = ("WIDTH", "WIDTH", "DATA_W", "DW", "W", "DATA_WIDTH", "BITS")
_PARAMETER_CHANCE = 0.35

# Verilog has its own use for `{{`.
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    variable_start_string="${",
    variable_end_string="}",
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
)
_JINJA.globals.update(zip=zip, bits=int.bit_length, binary=lambda value, width: f"{value:0{width}b}")


@functools.cache
def _expression(text: str) -> Callable[..., Any]:
    return _JINJA.compile_expression(text, undefined_to_none=False)


@functools.cache
def _template(text: str) -> jinja2.Template:
    return _JINJA.from_string('{% import "macros.jinja" as m with context %}' * ("m." in text) + text)


class Draw:
    def __init__(self, key: str, fields: Mapping[str, str]) -> None:
        self.rng = rng = random.Random(key)
        self._fields = fields
        self._chosen: dict[str, tuple[int, int]] = {}
        self._texts: dict[str, str] = {}
        self.values: dict[str, Any] = {
            "r": rng.randint,
            "pick": lambda *options: rng.choice(options),
            "sample": lambda items, count: rng.sample(list(items), count),
            "machine": functools.partial(tables.machine, rng),
            "column": functools.partial(tables.column, rng),
            "W": rng.choice(_WIDTHS),
        }
        for line in filter(None, re.split(r";\s*", fields.get("let", ""))):
            name, _, expression = line.partition("=")
            self.values[name] = _expression(expression)(**self.values)
        self.constants = {n: v for n, v in self.values.items() if n.isupper() and isinstance(v, int)}
        self.parameters = self._draw_parameters()
        """The constants that this task makes parameters of, and what it calls them."""

    def field(self, name: str) -> str:
        if name not in self._texts:
            text = self._fields.get(name, "")
            if "${" in text or "{%" in text:
                text = _template(text).render(self.values)
            self._texts[name] = self.choose(text).strip()
        return self._texts[name]

    def frame(self, **parts: Any) -> str:
        """The whole spec: the template's own words, with the interface and the clocking around them."""
        text = _JINJA.get_template("spec.jinja").render(self.values, field=self.field, **parts)
        return re.sub(r"\n{3,}", "\n\n", re.sub(r" +$", "", self.choose(text), flags=re.M)).strip() + "\n"

    def choose(self, text: str) -> str:
        """Settle each `«one¦other»`. All those that share a label, as in `«label:one¦other»`, go alike."""
        while "«" in text:
            text, count = _CHOICE.subn(self._option, text)
            if not count:
                raise ValueError(f"a choice is not closed in {text[text.index('«') :][:40]!r}; add its »")
        return text

    def number(self, expression: str) -> int:
        return int(expression if expression.isdigit() else _expression(expression)(**self.constants))

    def fill(self, text: str) -> str:
        """Put in the constants. Arithmetic on them that is written without spaces is worked out."""
        names = "|".join(self.constants)
        atom = rf"(?:{names}|\d+)\b"

        def worked_out(match: re.Match[str]) -> str:
            used = re.findall(r"[A-Z]\w*", match[0])
            if any(name in self.parameters for name in used):
                spelled = {**self.constants, **self.parameters}
                return re.sub(r"[A-Z]\w*", lambda name: str(spelled[name[0]]), match[0])
            return str(self.number(match[0])) if used else match[0]

        return re.sub(rf"(?:\b|(?<='d)){atom}(?:(?:[-+*]|\*\*){atom})*", worked_out, text)

    def _option(self, match: re.Match[str]) -> str:
        label, options = match[1], match[2].split("¦")
        if not label:
            return self.rng.choice(options)
        index, count = self._chosen.setdefault(label, (self.rng.randrange(len(options)), len(options)))
        if count != len(options):
            raise ValueError(
                f"the choice {label} has both {count} and {len(options)} options; make them agree"
            )
        return options[index]

    def _draw_parameters(self) -> dict[str, str]:
        if self.rng.random() > _PARAMETER_CHANCE:
            return {}
        names = {name: name for name in self.constants if len(name) > 2}
        text = "\n".join(self._fields.values())
        # A width that Jinja or a sized literal depends on cannot be overridden.
        computed = " ".join([self._fields.get("let", ""), *re.findall(r"\$\{.*?\}|\{%.*?%\}", text)])
        if (
            re.search(r"\bW\b", text)
            and not re.search(r"\bW\b", computed)
            and not re.search(r"W'[bdh]", text)
        ):
            names = {"W": self.rng.choice(_WIDTH_NAMES), **names}
        return names
