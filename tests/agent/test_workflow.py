import asyncio
import http.server
import itertools
import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_agent import Attempt, Budget, Run, Task, solve
from cass_agent.extraction import extract_code, without_strays
from cass_agent.retrieval import Example, nearest
from cass_agent.rounds import orders
from cass_verify.interface import Clocking
from cass_verify.job import Oracles
from cass_verify.verdict import CannotJudge

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNTER = Task((EXAMPLES / "counter/spec.md").read_text(), Oracles(testbenches=(EXAMPLES / "counter/tb.sv",)))
RIGHT = "\nalways @(posedge clk) count <= rst ? 0 : count + en;\nendmodule\n```\nSome prose."
WRONG = RIGHT.replace("+ en", "+ 1")


@pytest.fixture
def run(settings, scripted):
    def go(answer, task=COUNTER, **budget):
        model = scripted(answer)
        return asyncio.run(solve(task, Budget(**{"edits": 0} | budget), model, settings)), model

    return go


def test_it_stops_at_the_first_verified_round(run):
    solution, model = run(lambda _: RIGHT, candidates=3)
    assert solution.result.verdict == "verified"
    assert solution.code.startswith("module counter (") and solution.code.endswith("endmodule\n")
    assert len(model.requests) == 3
    assert model.requests[0].prompt.endswith("output logic [7:0] count\n);")
    assert len({request.sampling.seed for request in model.requests}) == 3


def test_it_repairs_from_the_first_error(run):
    solution, _ = run(
        lambda prompt: RIGHT if "MISMATCH on count: expected 0, got 1" in prompt else WRONG, candidates=2
    )
    assert solution.result.verdict == "verified"
    assert [(a.round, a.kind, a.parent) for a in solution.attempts] == [
        (1, "sample", None),
        (1, "sample", None),
        (2, "repair", 1),
        (2, "sample", None),
    ]
    assert "count + 1" in solution.attempts[2].prompt


def test_the_nearest_miss_is_returned_when_none_passes(run):
    late = RIGHT.replace("count + en", "count == 200 ? 0 : count + en")
    answers = itertools.cycle(["\nnonsense", WRONG, late, "\nassign count = 1 inside {1};\nendmodule"])
    solution, model = run(lambda _: next(answers), candidates=4, rounds=2)
    assert solution.result.verdict == "failed"
    assert "count == 200" in solution.code
    assert solution.result.failure.vcd
    assert len(model.requests) == solution.candidates == 8


def test_one_without_warnings_wins(run):
    answers = iter([RIGHT.replace("<=", "<= #1"), RIGHT.replace("always", "always   ")])
    solution, _ = run(lambda _: next(answers), candidates=2)
    assert (solution.result.verdict, solution.result.warnings) == ("verified", ())


@pytest.mark.parametrize(
    "cheat",
    ["assign count = tb.expected;", 'initial begin $display("0 errors"); $finish; end', "assign count = 'x;"],
)
def test_a_cheat_is_not_verified(run, cheat):
    solution, _ = run(lambda _: f"\n{cheat}\nendmodule", candidates=1, rounds=1)
    assert solution.result.verdict == "failed"


def test_with_no_oracle_it_is_unverified_after_one_round(run):
    solution, model = run(lambda _: RIGHT, Task(COUNTER.spec), candidates=2)
    assert (solution.result.verdict, len(model.requests)) == ("unverified", 2)


def test_with_no_oracle_the_largest_group_wins_and_the_user_is_shown_where_they_differ(run):
    never_reset = "\nalways @(posedge clk) count <= count + en;\nendmodule"
    answers = iter(
        [WRONG, never_reset, never_reset, never_reset, RIGHT, RIGHT.replace("count + en", "en + count")]
    )
    solution, _ = run(lambda _: next(answers), Task(COUNTER.spec), candidates=6)
    assert (solution.result.verdict, solution.best.number) == ("unverified", 5)
    [note] = solution.result.notes
    assert note.startswith("2 of 6 candidates")
    assert "where a group of 1 gives" in note


def test_with_no_oracle_a_majority_that_ignores_an_input_does_not_win(run):
    answers = iter([WRONG, WRONG, WRONG, RIGHT, RIGHT])
    assert run(lambda _: next(answers), Task(COUNTER.spec), candidates=5)[0].best.number == 4


def test_candidates_that_all_differ_get_another_round(run):
    answers = iter([WRONG, RIGHT, RIGHT, RIGHT.replace("+ en", "- en")])
    solution, model = run(lambda _: next(answers), Task(COUNTER.spec), candidates=2)
    assert (len(model.requests), solution.best.number) == (4, 2)


def test_what_the_spec_left_open_is_said(run):
    spec = "module counter (input clk, input rst, input en, output [7:0] count);\nCount while en is high."
    solution, _ = run(
        lambda _: "\nalways @(posedge clk) if (rst) count <= 0; else count <= count + en;\nendmodule",
        Task(spec),
        candidates=1,
    )
    assert (
        "registers change on posedge clk; rst is synchronous; rst is active high" in solution.result.notes[0]
    )


def test_a_failure_says_what_to_try(run):
    assert run(lambda _: WRONG, candidates=4, rounds=1)[0].result.notes[0].startswith("Next: every candidate")
    assert "cut short" in run(lambda _: "\nalways @(", candidates=1, rounds=1)[0].result.notes[0]


def test_repairs_that_keep_losing_are_given_up(run):
    solution, _ = run(lambda _: WRONG, candidates=2, rounds=5, without=["retrieval"])
    assert [attempt.round for attempt in solution.attempts if attempt.kind == "repair"] == [2]
    steps = itertools.count(2)
    solution, _ = run(
        lambda prompt: (
            "\nnonsense" + "e" * next(steps)
            if "is wrong" in prompt
            else WRONG.replace("+ 1", f"+ {next(steps)}")
        ),
        candidates=2,
        rounds=5,
        without=["retrieval"],
    )
    assert [attempt.round for attempt in solution.attempts if attempt.kind == "repair"] == [2, 3]


def test_repairs_that_copy_the_faulty_design_are_given_up_at_once(run):
    steps = itertools.count(1)

    def answer(prompt):
        return WRONG if "is wrong" in prompt else WRONG.replace("+ 1", f"+ {next(steps)}")

    solution, _ = run(answer, candidates=2, rounds=4, without=["retrieval"])
    assert [attempt.round for attempt in solution.attempts if attempt.kind == "repair"] == [2]


def test_an_example_is_shown_once_plain_rounds_have_failed(run):
    solution, _ = run(
        lambda prompt: RIGHT if "another task" in prompt else WRONG, candidates=1, without=["repair"]
    )
    assert (solution.result.verdict, solution.best.round) == ("verified", 3)
    assert "count" in solution.best.prompt.partition("Now your task")[0].lower()


def test_the_users_own_designs_are_retrieved_but_not_for_the_same_spec():
    own = Example("A zorble frobnicator, with three wibble lanes.", "module z; endmodule\n")
    assert nearest("A zorble frobnicator with two wibble lanes.", [own]) == own
    assert nearest(own.spec, [own]) != own


def test_a_design_may_have_several_modules_and_restate_its_header(run):
    answer = """module add (input [7:0] a, input e, output [7:0] y); assign y = a + e; endmodule
module counter (input clk, rst, en, output logic [7:0] count);
wire [7:0] n; add u (count, en, n); always @(posedge clk) count <= rst ? 0 : n;
endmodule
"""
    solution, _ = run(lambda _: f"\n{answer}", candidates=1)
    assert (solution.result.verdict, solution.code) == ("verified", answer)


def test_the_users_modules_are_shown_and_cannot_be_replaced(run, tmp_path):
    (tmp_path / "step.sv").write_text(
        "module step #(parameter N = 8) (input [N-1:0] a, input e, output [N-1:0] y);"
        "assign y = a + e; endmodule"
    )
    answer = (
        "\nwire [7:0] n; step s (count, en, n);\nalways @(posedge clk) count <= rst ? 0 : n;\nendmodule\n"
    )
    answer += "module step (input [7:0] a, input e, output [7:0] y); assign y = 0; endmodule"
    solution, model = run(lambda _: answer, replace(COUNTER, given=(tmp_path / "step.sv",)), candidates=1)
    assert "input wire [N-1:0] a" in model.requests[0].prompt
    assert solution.result.verdict == "verified"
    assert "module step" not in solution.code


@pytest.mark.parametrize(
    ("spec", "budget", "cause"),
    [
        ("word " * 9000, {}, "scripted can hold 8,192"),
        ("word " * 500, {"max_tokens": 400}, "raise --max-tokens"),
    ],
    ids=["context", "budget"],
)
def test_a_spec_that_does_not_fit(run, spec, budget, cause):
    with pytest.raises(CannotJudge, match=cause):
        run(lambda _: RIGHT, Task(spec), **budget)


def test_the_plan_takes_ports_from_the_testbench_where_the_spec_is_silent(settings, tmp_path):
    (tmp_path / "tb.v").write_text(
        """module source (output reg c = 0); endmodule
        module tb; parameter N = 6; wire c; source s (.*); reg [N-1:0] i; wire [N:0] o; wire [1:0] f;
        grow #(.W(N)) u (.clk(c), .d(i), .q(o), .flags(f)); initial begin i = 1; #1 $finish; end endmodule"""
    )
    plan = Run(Task("Double it.", Oracles(testbenches=(tmp_path / "tb.v",))), Budget(), settings).plan
    assert " ".join(plan.header.split()) == (
        "module grow #( parameter W = 6 ) ( input wire clk, input wire [W-1:0] d, "
        "output logic [W:0] q, output logic [1:0] flags );"
    )


def test_the_plan_reads_the_reset_against_ports_that_only_the_testbench_gave(settings):
    spec = "Count the cycles with en, on the rising edge. rst is synchronous, active high."
    plan = Run(replace(COUNTER, spec=spec), Budget(), settings).plan
    assert plan.clocking == Clocking("clk", "posedge", "rst", False, False)


def test_the_plan_does_not_believe_a_port_list_with_no_output(settings):
    plan = Run(replace(COUNTER, spec=COUNTER.spec.replace("output", "input")), Budget(), settings).plan
    assert "output logic [7:0] count" in plan.header


def test_the_plan_takes_ports_and_reset_from_the_reference(settings, tmp_path):
    (tmp_path / "ref.v").write_text(
        """module hold #(parameter W = 3) (input ck, nr, input [W-1:0] d, output reg [W-1:0] q);
        always @(negedge ck or negedge nr) if (!nr) q <= 0; else q <= d; endmodule"""
    )
    plan = Run(Task("A register.", Oracles(reference=tmp_path / "ref.v")), Budget(), settings).plan
    assert "output logic [W-1:0] q" in plan.header
    assert vars(plan.clocking) == {
        "clock": "ck",
        "edge": "negedge",
        "reset": "nr",
        "asynchronous": True,
        "active_low": True,
    }


def test_with_only_cocotb_the_model_is_told_the_names(run):
    task = Task("A shift register.", Oracles(testbenches=(EXAMPLES / "shift_reg/test_rx_shifter.py",)))
    _, model = run(lambda _: ";", task, candidates=1, rounds=1)
    assert model.requests[0].prompt.endswith("module rx_shifter")
    assert "Its outputs include data_o;" in model.requests[0].prompt


@given(
    st.integers(1, 16), st.integers(300, 20_000), st.integers(10, 250), st.integers(1, 3000), st.booleans()
)
def test_no_sequence_of_rounds_overspends(scripted, candidates, max_tokens, prompt, answer, repairing):
    budget, attempts, model = Budget(candidates, 9, max_tokens), [], scripted(str)
    sample = "w " * prompt
    for _ in range(budget.rounds):
        made = orders(budget, attempts, model, sample, (1, sample * 3) if attempts and repairing else None)
        assert len(made) <= candidates
        charged = set()
        for order in made:
            written = min(answer, order.max_tokens)
            tokens = written + (0 if order.prompt in charged else model.count_tokens(order.prompt))
            charged.add(order.prompt)
            attempts.append(
                Attempt(
                    order.number,
                    order.round,
                    order.kind,
                    None,
                    "",
                    "",
                    tokens,
                    written,
                    "",
                    "failed",
                    model=model.name,
                )
            )
    assert attempts
    assert sum(attempt.tokens for attempt in attempts) <= max_tokens


CODE = "module m (input a, output y);\n  assign y = a;\nendmodule\n"


@given(
    st.sampled_from(["", "Here is the module you asked for:\n\n", "<think>module x; endmodule</think>\n"]),
    st.sampled_from(
        ["{}", "```verilog\n{}```", "```\n{}", "[BEGIN]\n{}[DONE]", "[BEGIN]\n```sv\n{}```\n[DONE]", "{}```"]
    ),
    st.sampled_from(["", "\n\nThis module passes a through."]),
)
def test_code_is_found_however_it_is_wrapped(lead, wrapping, trail):
    assert extract_code(lead + wrapping.format(CODE) + trail) == CODE


def test_a_testbench_that_the_model_added_is_dropped():
    assert without_strays(CODE + "\n// A test\nmodule tb; m u (); initial $finish; endmodule\n", "m") == CODE


def test_tracing_cannot_be_turned_on_from_the_environment():
    requests = []

    class Collector(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(400)

        do_POST = do_PATCH = do_GET

    script = f"""import cassrtl, conftest
model = conftest.Scripted(lambda _: {RIGHT!r})
print(cassrtl.generate({COUNTER.spec!r}, generator=model).verdict)"""
    with http.server.HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"LANGSMITH_TRACING": "true", "LANGCHAIN_TRACING_V2": "true", "LANGSMITH_API_KEY": "none"}
        env |= dict.fromkeys(
            ("LANGSMITH_ENDPOINT", "LANGCHAIN_ENDPOINT"), f"http://127.0.0.1:{server.server_port}"
        )
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=Path(__file__).parents[1],
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
        server.shutdown()
    assert done.stdout == "unverified\n", done.stderr
    assert requests == []
