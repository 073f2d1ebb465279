"""Batching, prefix sharing, stopping, cancelling and closing."""

import asyncio
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cass_steering import Completion, ModelError, Profile, Request, Sampling, hardware

OPENING = "Several prompts begin with these same words, and then "
SHORT, LONG = Sampling(max_tokens=3), Sampling(max_tokens=400)


def answers(completions):
    return [(c.text, c.finish, c.answer_tokens, pytest.approx(c.logprob, abs=1e-3)) for c in completions]


def mixed_requests(card):
    profiles = [None, Profile.random(card, scale=0.5), Profile.random(card, scale=0.5, coupled=True)]
    return [
        Request(
            OPENING * (1 + i % 4) + "xyz"[: i % 5],
            Sampling(i % 2, 0.9, 5 + 2 * i, seed=i),
            profiles[i % 3],
            i / 8,
        )
        for i in range(12)
    ]


def test_an_answer_does_not_depend_on_the_batch(engine, load):
    requests = mixed_requests(engine.card)
    alone = [load(engine.name).generate([request])[0] for request in requests]
    assert answers(engine.generate(requests)) == answers(alone)
    with ThreadPoolExecutor(4) as threads:
        assert answers(threads.map(lambda request: engine.generate([request])[0], requests)) == answers(alone)


def test_work_waits_for_memory_and_gives_the_same_answers(engine, load, monkeypatch):
    monkeypatch.setattr(hardware, "token_capacity", lambda *_: 272)
    requests, batches = mixed_requests(engine.card), []
    jobs = load(engine.name).submit(requests, batches.append)
    assert answers(job.future.result() for job in jobs) == answers(engine.generate(requests))
    assert max(batches) < len(requests) / 2


def test_seeds_differ_and_repeat(engine):
    texts = [c.text for c in engine.generate(Request("a", Sampling(1, 1, 12, seed=s)) for s in (1, -1, 2, 1))]
    assert texts[0] == texts[3]
    assert len(set(texts)) == 3


def test_a_shared_prefix_is_charged_once(engine):
    prompt = OPENING * 3
    together = engine.generate([Request(prompt, SHORT)] * 3 + [Request(prompt + "more", SHORT)])
    # Each request reads its prompt's last token itself, because a profile acts there.
    assert [c.prompt_tokens for c in together] == [len(prompt), 1, 1, 5]
    later = engine.generate([Request(prompt, SHORT), Request(OPENING + "other", SHORT)])
    assert [c.prompt_tokens for c in later] == [1, 5]


def test_the_earliest_stop_string_ends_the_answer(small_model, load):
    engine = load(small_model)
    request = Request("a, b, c, d, e,", Sampling(max_tokens=8))
    whole, stopped = engine.generate([request, replace(request, sampling=Sampling(stop=("h", "g, h", "z")))])
    assert (whole.text, whole.finish, whole.answer_tokens) == (" f, g, h, i,", "length", 8)
    assert (stopped.text, stopped.finish, stopped.answer_tokens) == (" f, ", "stop", 5)


def test_an_answer_ends_with_the_context(engine):
    [completion] = engine.generate([Request("a" * 509, LONG)])
    assert (completion.finish, completion.answer_tokens) == ("length", 3)


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("a" * 512, "the prompt has 512 tokens, and .* has room for 512 tokens with the answer; shorten it"),
        ("a" * 10**7, "the prompt has 10,000,000 characters"),
        ("", "the prompt is empty"),
    ],
    ids=["long", "huge", "empty"],
)
def test_a_bad_prompt_is_refused_with_its_whole_batch(engine, prompt, message):
    with pytest.raises(ModelError, match=message):
        engine.submit([Request(OPENING, SHORT), Request(prompt, SHORT)])
    assert engine.generate([Request(OPENING, SHORT)])[0].prompt_tokens == len(OPENING)


class Pause:
    """An `on_token` that holds the loop at its first step until the block ends."""

    def __init__(self):
        self.reached, self.resume, self.tokens = threading.Event(), threading.Event(), 0

    def __call__(self, count):
        self.tokens += count
        self.reached.set()
        self.resume.wait(30)

    def __enter__(self):
        assert self.reached.wait(30)

    def __exit__(self, *_):
        self.resume.set()


def test_cancel_ends_a_job_at_the_next_step(engine):
    pause = Pause()
    running, other = engine.submit([Request("one", LONG), Request("two", SHORT)], pause)
    with pause:
        [waiting] = engine.submit([Request("three", LONG)])
        running.cancel()
        waiting.cancel()
    completion = running.future.result()
    assert (completion.finish, completion.prompt_tokens, completion.answer_tokens) == ("cancelled", 3, 1)
    assert waiting.future.result() == Completion("", "cancelled", 0, 0, 0.0)
    assert other.future.result().answer_tokens + 1 == pause.tokens == 4


def test_cancelling_an_awaited_future_ends_only_its_job(engine):
    async def cancel_one():
        pause = Pause()
        futures = [asyncio.wrap_future(job.future) for job in engine.submit([Request("a", SHORT)] * 2, pause)]
        with pause:
            futures[0].cancel()
            await asyncio.sleep(0)
        return (await futures[1]).finish, pause.tokens

    assert asyncio.run(cancel_one()) == ("length", 4)


def test_an_exception_reaches_every_job_and_the_engine_goes_on(engine):
    for job in engine.submit([Request("a", SHORT)] * 200, lambda count: count / 0):
        assert isinstance(job.future.exception(30), ZeroDivisionError)
    assert engine.generate([Request("a", SHORT)])[0].finish == "length"


def test_close_cancels_what_is_left(engine):
    [job] = engine.submit([Request("a", LONG)], lambda _count: engine.close())
    assert (job.future.result(30).finish, job.future.result().answer_tokens) == ("cancelled", 1)
    with pytest.raises(RuntimeError, match="the engine is closed"):
        engine.submit([Request("a")])


def test_ctrl_c_in_mid_decode_exits_cleanly(tiny_model, tmp_path, child_environment):
    script = """
import sys, time
from cass_steering import Engine, Request, Sampling
assert not {"torch", "transformers"} & set(sys.modules)
try:
    engine = Engine.load(sys.argv[1], cache=sys.argv[2])
    engine.submit([Request("a", Sampling(max_tokens=500))] * 5000, lambda count: print(count, flush=True))
    time.sleep(60)
except KeyboardInterrupt:
    sys.exit(130)
"""
    command = [sys.executable, "-c", script, tiny_model()[0], tmp_path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=child_environment
    ) as child:
        assert child.stdout.readline(), child.stderr.read()
        child.send_signal(signal.SIGINT)
        _, errors = child.communicate(timeout=60)
    assert (child.returncode, errors) == (130, b"")
