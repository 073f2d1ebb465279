"""A library exercise as a prompt and its answers, in one of the forms that a model is asked to answer in."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cass_agent.extraction import extract_code
from cass_agent.generator import Generator
from cass_agent.library import Exercise
from cass_agent.plan import Plan
from cass_agent.prompts import STOP, Prompts
from cass_steering import Sampling
from cass_verify.interface import Interface
from cass_verify.spec import read_spec
from cass_verify.verdict import Result

__all__ = ["Lesson", "lesson"]

_SYSTEMS = (
    "You are a careful hardware engineer.",
    "Write synthesizable SystemVerilog for each request.",
    "You help with digital logic. Keep answers short.",
    "Act as an RTL engineer who follows a specification exactly.",
)
_MARKERS = (("[BEGIN]", "[DONE]"), ("[BEGIN]", "[DONE]"), ("<rtl>", "</rtl>"), ("[CODE]", "[END]"))
_LONGEST_ANSWER = 3  # times the first design's length, and a little more


@dataclass(frozen=True)
class _Form:
    """`request` follows the spec. An answer is the code between `before` and `after`."""

    request: str
    before: str = ""
    after: str = ""
    header_given: bool = False


def _forms(exercise: Exercise, rng: random.Random) -> list[_Form]:
    opening, closing = rng.choice(_MARKERS)
    fence = "```" + rng.choice(("verilog", "systemverilog")) + "\n"
    fenced = (
        "Answer with one code block.",
        "Give the whole module in a fenced block, with no explanation.",
        "",
    )
    marked = (
        f"Put {opening} before the module and {closing} after it, and write nothing more.",
        f"Reply with just the RTL, between {opening} and {closing}.",
    )
    continued = ("Go on from this header, without repeating it:", "The header is written. Write the rest:")
    return [
        _Form(rng.choice(fenced), fence, "```"),
        _Form(rng.choice(marked), f"{opening}\n", closing),
        _Form("Reply with the module alone, as plain text."),
        _Form(f"{rng.choice(continued)}\n{exercise.header}", header_given=True),
    ]


@dataclass(frozen=True)
class Lesson:
    exercise: Exercise
    prompt: str
    form: _Form
    stop: tuple[str, ...]
    generator: Generator

    def answers(self, designs: Iterable[str]) -> tuple[str, ...]:
        """Whole modules, as the model should have written them."""
        skipped = self.exercise.header if self.form.header_given else ""
        return tuple(self.form.before + design.removeprefix(skipped) + self.form.after for design in designs)

    def code(self, answer: str) -> str:
        code = extract_code(answer)
        whole = not self.form.header_given or code.lstrip().startswith("module")
        return code if whole else f"{self.exercise.header}\n{code}"

    def sampling(self, sample: int | None = None) -> Sampling:
        """Greedy, or the settings for the sample of that number."""
        if sample is None:
            return Sampling(max_tokens=self._longest, stop=self.stop)
        return Sampling(
            0.85,
            0.95,
            self._longest,
            self.stop,
            random.Random(f"{self.exercise.id} {sample}").getrandbits(32),
        )

    @cached_property
    def _longest(self) -> int:
        return _LONGEST_ANSWER * self.generator.count_tokens(self.exercise.designs[0]) + 64


def lesson(exercise: Exercise, generator: Generator, faulty: Result | None = None) -> Lesson:
    """The form follows from the exercise's id. Two in six get the workflow's own prompt.

    With the result of a `faulty` design, it is the workflow's request to repair that.
    """
    rng = random.Random(exercise.id)
    form = rng.choice([*_forms(exercise, rng), None, None])
    if form is None or faulty:
        clocking = read_spec(exercise.spec).clocking
        header = exercise.header.replace("input logic", "input wire")  # as a plan writes it
        plan = Plan(exercise.top, Interface(exercise.top), header, clocking, frozenset(), ())
        prompts = Prompts(exercise.spec, plan, generator)
        prompt = prompts.repair(faulty) if faulty else prompts.sample()
        return Lesson(exercise, prompt, _Form("", after=STOP[0], header_given=True), STOP, generator)
    prompt = generator.render(rng.choice(_SYSTEMS), f"{exercise.spec.strip()}\n\n{form.request}".strip())
    return Lesson(exercise, prompt, form, (), generator)
