import itertools
import random
from pathlib import Path

import pytest

import cassrtl
from cass_agent import Budget, Run, Task

DECODER = Path(__file__).parents[2] / "examples" / "decoder" / "spec.md"


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def truth_table(rng):
    rows = [
        [*bits[:2], "".join(bits[2:]), rng.choice("01x"), f"{rng.randrange(4):02b}"]
        for bits in itertools.product("01", repeat=4)
    ]
    header = "module t (input a, input b, input [1:0] s, output y, output [1:0] z);"
    return f"```verilog\n{header}\n```\n\n{table(['a', 'b', 's', 'y', 'z'], rows)}\n"


def state_table(rng):
    states = ["idle", "wait", "busy", "end"]
    rows = [
        [
            state,
            go,
            stop,
            states[(n + 1) % 4] if go > stop else rng.choice(states),
            str(rng.getrandbits(1) | (n == 2)),
        ]
        for n, state in enumerate(states)
        for go, stop in itertools.product("01", repeat=2)
    ]
    kind = rng.choice(("an asynchronous", "a synchronous"))
    return (
        "```verilog\nmodule t (input clk, input rst_n, input go, input stop, output busy);\n```\n\n"
        f"rst_n is {kind} reset, active low. Reset puts the machine in state idle.\n\n"
        f"{table(['state', 'go', 'stop', 'next state', 'busy'], rows)}\n"
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make", [truth_table, state_table])
def test_a_complete_table_gives_a_verified_design_without_warnings(settings, make, seed):
    run = Run(Task(make(random.Random(seed))), Budget(), settings)
    run.tabulate()
    result = run.best_so_far().result
    assert (result.verdict, result.warnings) == ("verified", ()), result.code


def test_it_needs_no_model_and_says_so():
    result = cassrtl.generate(DECODER, model="never/loaded")
    assert (result.verdict, result.origin, result.tokens, result.profile) == ("verified", "table", 0, None)
    assert result.notes[0] == "Written straight from the spec's truth table, with no model."


def test_a_table_with_a_row_missing_is_left_to_the_model(settings):
    run = Run(Task(truth_table(random.Random(0)).rstrip().rpartition("\n")[0]), Budget(), settings)
    run.tabulate()
    assert run.best_so_far().best is None


@pytest.mark.parametrize(("last", "verdict"), [("1", "unverified"), ("0", None)])
def test_a_waveform_that_shows_every_input_value_gives_a_design_but_verifies_nothing(settings, last, verdict):
    samples = ["0 0 0", "0 1 1", "1 1 0", "1 0 1", f"0 1 {last}"]
    lines = "".join(f"{5 * n}ns {sample}\n" for n, sample in enumerate(samples))
    run = Run(Task(f"module t (input a, input b, output y);\n\ntime a b y\n{lines}"), Budget(), settings)
    run.tabulate()
    best = run.best_so_far().best
    assert (best and best.verdict) == verdict


def test_the_other_oracles_judge_it_too(settings, scripted, tmp_path):
    (tmp_path / "ref.sv").write_text(
        "module decoder (input en, input [1:0] addr, output [3:0] sel); assign sel = 1; endmodule"
    )
    model = scripted(lambda _: "\nassign sel = 2;\nendmodule")
    result = cassrtl.generate(
        DECODER, reference=tmp_path / "ref.sv", generator=model, rounds=1, candidates=1, edits=0
    )
    assert (result.verdict, len(model.requests)) == ("failed", 1)
