"""`cassrtl bench`, without asking the model twice for one answer.

python measure/reuse.py RUN[,RUN...] bench verilogeval --method agent ...

A candidate with the prompt and seed of one in those runs gets its answer, and is charged its tokens.
All else runs afresh. The runs must have used the same model and profile.
"""

import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

from cass_agent.generator import Generator, Pending
from cass_agent.rounds import seed_of
from cass_bench.methods import seed_for
from cass_steering import Completion, Request
from cassrtl import cli
from cassrtl.models import load_generator

Answers = dict[tuple[str, int, str | None], Completion]
"""By prompt, seed and profile."""


def answers_in(run: Path) -> Answers:
    stored, answers = json.loads((run / "run.json").read_text()), {}
    for entry in map(json.loads, (run / "results.jsonl").read_text().splitlines()):
        profile = stored["methods"][entry["method"]]["profile"]
        for index, sample in enumerate(entry["samples"]):
            seed = seed_for(stored["settings"]["seed"], entry["problem"], index)
            for a in sample["attempts"]:
                if a["prompt"] and a["code"]:  # neither cancelled, nor made without the model
                    read, written = a["tokens"] - a["answer_tokens"], a["answer_tokens"]
                    answer = Completion(a["answer"], "stop", read, written, a["logprob"])
                    answers[a["prompt"], seed_of(seed, a["number"]), profile] = answer
    return answers


@dataclass
class Recalled:
    future: Future[Completion] = field(default_factory=Future)

    def cancel(self) -> None: ...


class Recalling:
    def __init__(self, model: Generator, answers: Answers) -> None:
        self._model, self._answers = model, answers

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def submit(
        self, requests: Sequence[Request], on_token: Callable[[int], None] | None = None
    ) -> Sequence[Pending]:
        [request] = requests
        profile = request.profile.id if request.profile else None
        answer = self._answers.get((request.prompt, request.sampling.seed, profile))
        if answer is None or answer.answer_tokens > request.sampling.max_tokens:
            return self._model.submit(requests, on_token)
        recalled = Recalled()
        recalled.future.set_result(answer)
        return [recalled]


if __name__ == "__main__":
    known = {
        key: answer for run in sys.argv.pop(1).split(",") for key, answer in answers_in(Path(run)).items()
    }
    with mock.patch("cassrtl.commands.bench.load_generator", lambda c: Recalling(load_generator(c), known)):
        cli.main()
