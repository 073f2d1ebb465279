import itertools
import threading
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import settings as trials
from hypothesis import strategies as st

from cass_agent import Attempt, Budget, Task
from cass_agent.assessor import Assessor
from cass_agent.fixing import mend
from cass_agent.fixing.variations import variations
from cass_agent.library import templates
from cass_agent.plan import Plan
from cass_verify.checker import Checker
from cass_verify.interface import Clocking, Interface
from cass_verify.job import Oracles
from cass_verify.source import Source

HEADER = "module m (\n  input wire clk,\n  input wire rst_n,\n  input wire load,\n  input wire en,\n"
HEADER += "  input wire [3:0] d,\n  output logic [3:0] q,\n  output logic top\n);\n"
BODY = """\
  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) q <= 0;
    else if (load) q <= d;
    else if (en && !top) q <= q + 1;
  end
  assign top = q == 15;
endmodule
"""
RIGHT = HEADER + BODY
SPEC = (
    f"```verilog\n{HEADER}```\nAll is on the rising edge of clk. rst_n is an asynchronous reset, active low."
)
TOP = "assign top = q == 15;"


@pytest.fixture(scope="module")
def assessor(settings, tmp_path_factory):
    reference = tmp_path_factory.mktemp("fixing") / "ref.sv"
    reference.write_text(RIGHT)
    return Assessor(Task(SPEC, Oracles(reference=reference)), Budget(), settings)


def candidate(code, number=1):
    return Attempt(number, 1, "sample", None, code=code)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("  always_ff", "  reg [3:0] q, spare; // é\n  input clk;\n  always_ff", "second declaration"),
        (TOP, "wire top = q == 15;", "second declaration"),
        ("output logic [3:0] q", "output [3:0] q", "wire or logic"),
        (TOP, "wire t; always @* t = q == 15; assign top = t;", "wire or logic"),
        (" or negedge rst_n", "", "clock and reset"),
        ("negedge rst_n) begin\n    if (!rst_n)", "posedge rst_n) begin\n    if (rst_n)", "clock and reset"),
        ("  end\n", "", "each begin"),
        ("  end\n", "  end\n  end\n", "each begin"),
        ("if (load)", "if (Load_i)", "corrected a name"),
        ("q <= d;", "q <= d", "semicolon"),
        (TOP, "always_comb full = q == 15; assign top = full;", "declared a signal"),
        (TOP, "always @(posedge clock) top <= q == 15;", "no clock"),
        (TOP, "logic [3:0] word [0:3]; assign word = q; assign top = word == 15;", "one word"),
        (TOP, "top <= q == 15;", "outside any process"),
        (TOP, "top = 15 <= q;", "outside any process"),
        ("q == 15", "{q, 1} == 31", "sized a bit"),
        ("q == 15", "q inside {[15:20], 16}", "inside"),
        (TOP, "enum {LOW, HIGH} s; always_comb s = q == 15 ? HIGH : LOW; assign top = s;", "enum"),
        (TOP, "logic [3:0] type; assign type = q; assign top = type == 15;", "reserved word"),
        (TOP, "always_comb for (int i = 0; i < 4; i++) begin top = q[i]; if (!top) break; end", "`break`"),
        (TOP, f"{TOP} assign q = d;", "second driver"),
        (BODY, "  logic [3:0] count;\n" + BODY.replace("q ", "count "), "idle output"),
        ("  end\n", '    $display("q");\n  end\n', "print"),
    ],
)
def test_what_lint_can_name_is_mended(assessor, old, new, told):
    mended = assessor.check(candidate(RIGHT.replace(old, new)))
    assert mended.verdict == "verified", mended.reason
    assert any(told in each for each in mended.mends)


def test_an_idle_output_is_left_alone_where_two_registers_could_be_meant(assessor):
    body = "logic [3:0] a, b; always_ff @(posedge clk) {a, b} <= {d, a}; assign top = en; endmodule"
    assert mend(HEADER + body, assessor.plan, True) == (HEADER + body, [])


def test_a_break_that_skips_the_rest_of_its_pass_is_left(assessor):
    loop = "always_comb for (int i = 0; i < 4; i++) begin if (!q[i]) break; top = q[i]; end"
    assert mend(RIGHT.replace(TOP, loop), assessor.plan, False)[1] == []


@pytest.mark.parametrize(
    ("step", "started"),
    [("q <= q + d;", True), ("q <= {q, d[0]};", False), ("if (d[0]) q <= d; else q <= q + 1;", False)],
)
def test_only_a_register_that_could_never_leave_x_gets_a_start_value(settings, step, started):
    header = "module m (input wire clk, input wire [3:0] d, output logic [3:0] q);"
    own = Assessor(Task(f"```verilog\n{header}\n```"), Budget(), settings)
    checked = own.check(candidate(f"{header} always_ff @(posedge clk) {step} endmodule"))
    assert (checked.verdict, "initial q = 0;" in checked.code) == ("unverified", started)


def test_an_answer_that_was_cut_short_is_not_made_to_look_whole(assessor):
    assert assessor.check(candidate(RIGHT.partition("    else if (en")[0])).failed_check == "lint"


def test_the_oracle_outranks_our_reading_of_the_spec(settings, tmp_path):
    (tmp_path / "ref.sv").write_text(RIGHT)
    task = Task(SPEC.replace("an asynchronous", "a synchronous"), Oracles(reference=tmp_path / "ref.sv"))
    checked = Assessor(task, Budget(), settings).check(candidate(RIGHT))
    assert (checked.verdict, checked.code) == ("verified", RIGHT)


def search(assessor, *codes):
    assessor._searched.clear()
    attempts = [assessor.check(candidate(code, number)) for number, code in enumerate(codes, 1)]
    assert all(attempt.misbehaves for attempt in attempts)
    return assessor.search(attempts, threading.Event())


LOAD, COUNT = "if (load) q <= d;", "if (en && !top) q <= q + 1;"


@pytest.mark.parametrize(
    "wrong",
    [
        RIGHT.replace("q + 1", "q - 1"),
        RIGHT.replace(LOAD, "@").replace(COUNT, LOAD).replace("else @", f"else {COUNT}"),
        RIGHT.replace("en && !top", "!top"),
        RIGHT.replace("q <= d", "q <= d ^ {4{en}}"),
        RIGHT.replace("q + 1", "q - 1").replace("(load)", "(!load)"),
    ],
    ids=["operator", "priority", "rule dropped", "term too many", "two slips"],
)
def test_a_near_miss_is_put_right_and_the_edits_are_shown(assessor, wrong):
    found = search(assessor, wrong)
    assert (found.verdict, found.kind, found.parent) == ("verified", "search", 1)
    assert found.edits and all(edit.startswith("line 1") for edit in found.edits)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("q <= {q[2:0], en};", "q <= {en, q};"),
        ("q <= q == 0 ? 0 : q - 1;", "q <= q - 1;"),
        ("q <= d;", "q <= {q[0], d[3:1]};"),
        ("n <= n + 1; q <= n >> 2;", "n <= n + 1; q <= n >> 2;"),
        (
            "q <= (q << 1) ^ (d << 1) ^ (d >> 1) ^ (q >> 2);",
            "q <= (q >> 1) ^ (d >> 1) ^ (d << 1) ^ (q << 2);",
        ),
        (
            "if (d) begin if (en) q[0] <= d; if (load) q[1] <= d; end",
            "if (d) if (en) q[0] <= d; else if (load) q[1] <= d;",
        ),
    ],
    ids=["shift", "limit", "copy", "width", "mirrored", "exclusive"],
)
def test_slips_with_a_word_are_put_right(settings, tmp_path, right, wrong):
    def design(step, width):
        reset = "always_ff @(posedge clk or negedge rst_n) if (!rst_n) begin q <= 9; n <= 0; end"
        return f"{HEADER}logic [{width - 1}:0] n;\n{reset}\nelse begin {step} end\n{TOP}\nendmodule\n"

    (tmp_path / "ref.sv").write_text(design(right, 8))
    own = Assessor(Task(SPEC, Oracles(reference=tmp_path / "ref.sv")), Budget(), settings)
    assert search(own, design(wrong, 3)).verdict == "verified"


def test_candidates_are_combined_output_by_output(assessor):
    flag, counter = RIGHT.replace("q + 1", "q * d * 3"), RIGHT.replace("q == 15", "q[0] ^ d[1] ^ d[2]")
    assert search(assessor, flag, counter).code == RIGHT


def test_a_design_far_from_right_is_left_alone_and_no_edit_is_simulated_twice(
    settings, tmp_path, monkeypatch
):
    (tmp_path / "ref.sv").write_text(RIGHT)
    own = Assessor(Task(SPEC, Oracles(reference=tmp_path / "ref.sv")), Budget(edits=20), settings)
    judged, judge = [], Checker.judge
    monkeypatch.setattr(
        Checker, "judge", lambda self, files: judged.append(files[0].text) or judge(self, files)
    )
    assert search(own, f"{HEADER}  assign q = d + 1;\n  assign top = en & load;\nendmodule\n") is None
    assert len(judged) == len(set(judged)) == 21


@trials(max_examples=40)
@given(st.sampled_from(templates()), st.integers(0, 99), st.integers(0, 10_000))
@example(next(each for each in templates() if each.name == "negated_checksum"), 0, 0)
def test_any_design_can_be_varied_and_any_damage_mended_or_left(template, seed, place):
    exercise = template.draw(seed)
    code, plan = exercise.designs[0], Plan(exercise.top, Interface(), None, Clocking(), frozenset(), ())
    assert mend(code, plan, compiles=True) == (code, [])
    for varied in itertools.islice(variations(code, plan, exercise.designs[1:], None), 30):
        assert varied.startswith(exercise.header)
        assert not Source(Path(), varied).malformed, varied
    words = code.split(" ")
    del words[place % len(words)]
    mended, done = mend(" ".join(words), plan, compiles=False)
    assert not Source(Path(), mended).malformed if done else mended == " ".join(words)
