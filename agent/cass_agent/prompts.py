"""What the model is asked. The wording is in `templates/`."""

import re
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from cass_agent.extraction import extract_code, without_strays
from cass_agent.generator import Generator
from cass_agent.plan import Plan
from cass_agent.retrieval import Example
from cass_verify.verdict import Result

__all__ = ["STOP", "Prompts"]

STOP = ("```",)

_TEMPLATES = Environment(loader=PackageLoader("cass_agent"), trim_blocks=True, undefined=StrictUndefined)
_MAX_WARNINGS = 2
_PLACE = re.compile(r"\b(ERROR|FATAL): .*?:\d+: ")  # in a testbench, which the model never sees


@dataclass(frozen=True)
class Prompts:
    spec: str
    plan: Plan
    generator: Generator

    @property
    def opening(self) -> str:
        """The start of the code, which is written for the model."""
        return self.plan.header or f"module {self.plan.top}"

    def sample(self, example: Example | None = None) -> str:
        return self._render(example=example, faulty=None)

    def repair(self, result: Result) -> str:
        """It begins as `sample` does, so the engine has most of it already."""
        findings = [_PLACE.sub("", result.reason)]
        mismatch = result.failure.mismatch if result.failure else None
        if mismatch and mismatch.outputs:
            values = ", ".join(f"{k}={v}" for k, v in {**mismatch.inputs, **mismatch.outputs}.items())
            findings.append(f"Just then: {values}")
        return self._render(
            example=None, faulty=result.code, findings=[*findings, *result.warnings[:_MAX_WARNINGS]]
        )

    def code(self, answer: str) -> str:
        """A model may go on from the opening, or write the whole module again."""
        whole = re.search(rf"^\s*module\s+{re.escape(self.plan.top)}\b", answer, re.M)
        return without_strays(
            extract_code(answer if whole else self.opening + answer), self.plan.top, self.plan.given
        )

    def _render(self, **values: object) -> str:
        system = _TEMPLATES.get_template("system.txt").render()
        request = _TEMPLATES.get_template("request.txt").render(
            spec=self.spec.strip(), plan=self.plan, **values
        )
        return self.generator.render(system, request.strip(), f"```systemverilog\n{self.opening}")
