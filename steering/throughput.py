"""Time the engine, with a random rank-4 edit on every layer: python throughput.py MODEL CACHE_FOLDER

Run it twice, on an idle machine: the first run also quantises the weights and compiles the kernels.
"""

import resource
import sys
import time
from pathlib import Path

import psutil

from cass_steering import Engine, Profile, Request, Sampling

PROMPT_TOKENS, STEPS = 256, 24


def prompt_of(engine: Engine, opening: str) -> str:
    prompt, number = opening, 0
    while engine.count_tokens(prompt) < PROMPT_TOKENS:
        prompt, number = f"{prompt} {number},", number + 1
    return prompt


def decode_rate(engine: Engine, prompt: str, batch: int) -> float:
    profile = Profile.random(engine.card)
    steps: list[tuple[float, int]] = []
    requests = [Request(prompt, Sampling(0.8, 0.95, STEPS, seed=seed), profile) for seed in range(batch)]
    for job in engine.submit(requests, lambda count: steps.append((time.perf_counter(), count))):
        job.future.result()
    return sum(count for _, count in steps[1:]) / (steps[-1][0] - steps[0][0])


with Engine.load(sys.argv[1], cache=Path(sys.argv[2])) as engine:
    print(
        f"ready: {time.time() - psutil.Process().create_time():.1f} s ({engine.precision}, {engine.device})"
    )
    engine.generate([Request("Hello", Sampling(max_tokens=1))])
    print(f"first token: {time.time() - psutil.Process().create_time():.1f} s")
    prompt, start = prompt_of(engine, "Count to a thousand:"), time.perf_counter()
    [first] = engine.generate([Request(prompt, Sampling(max_tokens=1))])
    print(f"prefill: {first.prompt_tokens / (time.perf_counter() - start):.0f} tokens/s")
    for batch in (1, 8, 32):
        print(f"decode, batch {batch}: {decode_rate(engine, prompt, batch):.1f} tokens/s")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"peak memory: {peak / 1e9:.1f} GB")
