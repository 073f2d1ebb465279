import cassrtl
from cass_agent.reasoning import Reasoner
from cass_steering import Request, Sampling
from cassrtl.config import Config
from cassrtl.models import load_engine

SPEC = "module m (input a, output y);\ny is a."


def test_thinking_is_cut_at_its_budget_counted_and_left_out(model, own_cache, monkeypatch):
    engine, sent = load_engine(Config(model)), []
    submit = engine.submit
    monkeypatch.setattr(
        engine, "submit", lambda requests, on_token=None: sent.extend(requests) or submit(requests, on_token)
    )
    reasoner = Reasoner(engine, 5)
    sampling = Sampling(max_tokens=12, steady=True)
    [pending] = reasoner.submit([Request(reasoner.render("S", "U </think>", "module m"), sampling)])
    answer = pending.future.result()
    thinking, answering = sent
    thought, written = engine.generate([thinking, answering])
    assert thinking.prompt.endswith("<think>\n")
    assert answering.prompt == f"{thinking.prompt}{thought.text.rstrip()}\n</think>\n\nmodule m"
    assert (thought.answer_tokens, answer.answer_tokens, answer.text) == (5, 12, written.text)


def test_a_run_that_thinks_keeps_to_its_budget(model, own_cache):
    result = cassrtl.generate(SPEC, model=model, thinking=40, max_tokens=1200)
    assert result.verdict == "failed"
    assert result.tokens <= 1200
