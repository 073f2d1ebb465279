"""Where the workflow's solved designs came from, and what its later rounds bought.

python measure/origins.py RUN...
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from cass_agent.attempt import Attempt, ranked


def origin(attempt: Attempt, first: Attempt) -> str:
    if attempt.kind == "sample" and attempt.round > 1:
        return "later sample" if attempt.prompt == first.prompt else "sample with an example"
    return attempt.kind


def tally(run: Path) -> dict[str, Any]:
    solved: Counter[str] = Counter()
    later: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in map(json.loads, (run / "results.jsonl").read_text().splitlines()):
        [sample] = entry["samples"]
        attempts = [Attempt(**fields) for fields in sample["attempts"]]
        if not (judged := ranked(attempts)):
            continue
        first = next((attempt for attempt in attempts if attempt.prompt), attempts[0])
        if sample["score"]["passed"]:
            solved[f"round {judged[0].round}: {origin(judged[0], first)}"] += 1
        for attempt in attempts:
            if attempt.prompt and attempt.round > 1:
                earlier = [other for other in attempts if other.round < attempt.round]
                later[origin(attempt, first)].update(
                    candidates=1,
                    tokens=attempt.tokens,
                    repeats=any(attempt.code == other.code for other in earlier),
                    nearer=attempt.misbehaves
                    and all(attempt.progress > o.progress for o in earlier if o.misbehaves),
                    verified=attempt.verdict == "verified",
                )
    return {"solved": dict(sorted(solved.items())), **{kind: dict(counts) for kind, counts in later.items()}}


if __name__ == "__main__":
    print(json.dumps({run: tally(Path(run)) for run in sys.argv[1:]}, indent=2))
