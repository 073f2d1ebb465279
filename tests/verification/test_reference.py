"""Pairs of designs that differ in ways that are easy to miss, and pairs that only look different."""

from dataclasses import replace

import pytest

from cass_verify.reference import ReferenceOracle
from cass_verify.verdict import CannotJudge

FLOP = "input clk, rst, d, output reg q"
WORD = "input [31:0] a, b, output reg [31:0] y"
COUNTER = "input clk, rst, en, output reg [15:0] q"
SYNC = "always @(posedge clk) if (rst) q <= 0; else q <= d;"
ASYNC = "always @(posedge clk or posedge rst) if (rst) q <= 0; else q <= d;"
COUNT = "always @(posedge clk) if (rst) q <= 0; else if (en) q <= q + 1;"
RAM_PORTS = "input clk, we, input [3:0] a, input [15:0] d, output reg [15:0] q"
RAM = "reg [15:0] m [0:15]; always @(posedge clk) begin if (we) m[a] <= d; q <= m[a]; end"
TWO_CLOCKS = "input ca, cb, d, output reg q"
CROSSING = "reg r; always @(posedge ca) r <= d; always @(posedge cb) q <= r;"
DETECTOR = """reg [1:0] s; always @* q = s == 2;
    always @(posedge clk) if (rst) s <= 0; else s <= !d ? 0 : s == 0 ? 1 : 2;"""
# A value that neither design spells out, so only the solver can find it.
HIDDEN = "(a ^ (a >> 7) ^ 32'h1234abcd) == 32'h0badf00d"

WRONG = {
    "one 32-bit value": (WORD, "always @* y = a + b;", f"always @* y = a + b + ({HIDDEN});"),
    "x at one value": (WORD, "always @* y = a & b;", f"always @* y = {HIDDEN} ? 'x : a & b;"),
    "one value, a cycle later": (
        "input clk, rst, input [31:0] a, output reg [31:0] y",
        "always @(posedge clk) y <= rst ? 0 : a;",
        f"always @(posedge clk) y <= rst || {HIDDEN} ? 0 : a;",
    ),
    "one value, on both edges": (
        "input clk, input [31:0] a, output reg [31:0] y",
        "reg [31:0] r; always @(posedge clk) r <= a; always @(negedge clk) y <= r;",
        f"reg [31:0] r; always @(posedge clk) r <= a ^ ({HIDDEN}); always @(negedge clk) y <= r;",
    ),
    "one value, into a latch": (
        "input en, input [31:0] a, output reg [31:0] y",
        "always @* if (en) y = a;",
        f"always @* if (en && !({HIDDEN})) y = a;",
    ),
    "one value, behind an int": (
        "input clk, input [31:0] a, output [31:0] y",
        "int s; assign y = s; always @(posedge clk) s <= s ^ a;",
        f"int s; assign y = s; always @(posedge clk) s <= s ^ a ^ ({HIDDEN});",
    ),
    "after 700 cycles": (COUNTER, COUNT, COUNT.replace("if (rst)", "if (rst || q == 700)")),
    "after 40,000 cycles": (COUNTER, COUNT, COUNT.replace("if (rst)", "if (rst || q == 40000)")),
    "a latch for a flop": (FLOP, SYNC, "always @* if (clk) q = rst ? 0 : d;"),
    "the other edge": (FLOP, SYNC, SYNC.replace("posedge", "negedge")),
    "asynchronous for synchronous": (FLOP, SYNC, ASYNC),
    "synchronous for asynchronous": (FLOP, ASYNC, SYNC),
    "a reset that only masks": (
        FLOP,
        ASYNC,
        "reg r; always @(posedge clk) r <= d && !rst; always @* q = r && !rst;",
    ),
    "no reset": (FLOP, SYNC, "initial q = 0; always @(posedge clk) q <= d;"),
    "no initial value": (
        FLOP,
        "initial q = 0; always @(posedge clk) q <= q ^ d;",
        "always @(posedge clk) q <= q ^ d;",
    ),
    "an incomplete sensitivity list": (WORD, "always @* y = a | b;", "always @(a) y = a | b;"),
    "a long delay": (WORD, "always @* y = a;", "always @* y <= #20 a;"),
    "an undriven output": ("input a, output y", "assign y = a;", ""),
    "a memory written through": (RAM_PORTS, RAM, RAM.replace("m[a] <= d", "m[a] = d")),
    "the wrong clock": (TWO_CLOCKS, CROSSING, CROSSING.replace("posedge cb", "posedge ca")),
    "0 for z": ("input e, a, output y", "assign y = e ? a : 1'bz;", "assign y = e & a;"),
    "an inout always driven": ("input e, a, inout p", "assign p = e ? a : 1'bz;", "assign p = a;"),
    "one value, under case items that overlap": (
        WORD,
        "always @* casez (b[1:0]) 2'b?1: y = a; 2'b1?: y = ~a; default: y = a; endcase",
        f"always @* y = b[1:0] == 2 || b[1:0] == 3 && {HIDDEN} ? ~a : a;",
    ),
    "a full_case hint": (
        "input [31:0] a, output reg y",
        "always @* y = a[0];",
        f"always @* (* full_case *) case ({HIDDEN}) 0: y = a[0]; endcase",
    ),
}

RIGHT = {
    "an adder": (WORD, "always @* y = a + b;", "always_comb y = (a ^ b) + ((a & b) << 1);", ""),
    "a don't-care": (WORD, "always @* y = a[0] ? b : 'x;", "always @* y = b;", ""),
    "case items that overlap": (
        WORD,
        "always @* casez (b[1:0]) 2'b?1: y = 0; 2'b1?: y = a; default: y = 0; endcase",
        "always @* y = b[1:0] == 2 ? a : 0;",
        "",
    ),
    "a state that leaves x by its default": (
        "input clk, d, output reg q",
        "always @(posedge clk) case (q) 1: q <= d; 0: q <= 1; default: q <= 1; endcase",
        "always @(posedge clk) if (q) q <= d; else q <= 1;",
        " from power-up",
    ),
    "another encoding": (
        FLOP,
        DETECTOR,
        """typedef enum logic [2:0] {A = 1, B = 2, C = 4} state_t; state_t s; assign q = s[2];
        always_ff @(posedge clk) if (rst || !d) s <= A; else s <= state_t'(s == A ? B : C);""",
        " from reset",
    ),
    "no initial value before reset": (COUNTER, "initial q = 5;" + COUNT, COUNT, " from reset"),
    "an initial value before reset": (COUNTER, COUNT, "initial q = 5;" + COUNT, " from reset"),
    "an inverted reset": (
        FLOP,
        ASYNC,
        "wire n = !rst; always @(posedge clk, negedge n) if (!n) q <= 0; else q <= d;",
        " from reset",
    ),
    "two latches for a flop": (
        "input clk, d, output reg q",
        "always @(posedge clk) q <= d;",
        "reg m; always_latch if (!clk) m = d; always_latch if (clk) q = m;",
        " from power-up",
    ),
    "a latch behind a gate": (
        "input en, d, output reg q",
        "always @* if (en) q = d;",
        "wire closed = !en; wire e = ~d; always @* if (!closed) q = ~e;",
        " from power-up",
    ),
    "an initial value on the falling edge": (
        "input clk, d, output reg q",
        "initial q = 1; always @(negedge clk) q <= q ^ d;",
        "reg r = 0; always @(negedge clk) if (d) r <= !r; assign q = !r;",
        " from power-up",
    ),
    "a memory": (RAM_PORTS, RAM, RAM.replace("m[a]", "m[~a]"), " from power-up"),
    "two clocks": (TWO_CLOCKS, CROSSING, CROSSING.replace("<= ", "<= !"), " from power-up"),
    "array ports": (
        "input [3:0] a [0:1], output [3:0] y",
        "assign y = a[0] - a[1];",
        "assign y = a[0] + ~a[1] + 4'd1;",
        "",
    ),
}


@pytest.fixture
def judge(make_design, settings):
    def run(ports, reference, design, trace=False, **changes):
        gold, gate = (make_design(f"module m ({ports});\n{body}\nendmodule") for body in (reference, design))
        return ReferenceOracle(gold, replace(settings, **changes)).check(gate, trace)

    return run


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_design_fails_with_real_values(judge, name):
    check = judge(*WRONG[name], proof_timeout=0.5 if "cycles" in name else 60, timeout=120)
    assert (check.status, check.vouches) == ("fail", False)
    assert check.mismatch.actual != check.mismatch.expected
    assert 0 <= check.progress < 1


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_design_is_proved(judge, name):
    *pair, since = RIGHT[name]
    check = judge(*pair, proof_timeout=60)
    assert (check.detail, check.vouches) == ("proved equivalent to the reference" + since, True)


@pytest.mark.parametrize(
    ("ports", "reference", "design", "why"),
    [
        ("input a, output y", "assign y = a;", "assign #1 y = a;", "Yosys does not model delays"),
        ("input e, output y", "assign y = e ? 1 : 1'bz;", "bufif1 (y, 1'b1, e);", "three-state signals"),
    ],
)
def test_no_proof_is_claimed_of_what_yosys_drops(judge, ports, reference, design, why):
    check = judge(ports, reference, design)
    assert check.vouches
    assert check.detail.startswith("matches the reference in ")
    assert check.detail.endswith(why)


def test_a_proof_that_runs_out_of_time_leaves_simulation(judge):
    split = "always @* y = a[15:0] * b + (a[31:16] * b << 16);"
    check = judge(WORD, "always @* y = a * b;", split, proof_timeout=0.5)
    assert check.vouches
    assert check.detail.endswith("simulated input vectors; no proof within 0.5 s")


def test_a_count_beyond_simulation_is_warned_of(judge):
    timer = "reg [23:0] n; always @* q = n == {}; always @(posedge clk) n <= rst ? 0 : n + 1;"
    check = judge(FLOP, timer.format(5_000_000), timer.format(5_000_001), proof_timeout=0.3, timeout=4)
    assert "no proof" in check.detail
    assert "only the reference has the constant 5,000,000" in check.warnings[0]


def test_a_failure_says_what_and_when_and_has_a_waveform(judge):
    ports = "input [3:0] a, output [3:0] y"
    check = judge(ports, "assign y = a;", "assign y = a == 3 ? 0 : a;", trace=True)
    assert check.detail == "y is 4'h0, expected 4'h3, at 10 ns (inputs: a=4'h3)"
    assert check.log == "10 ns: a=4'h3 -> y=4'h0, expected 4'h3\n"
    assert "$var wire 4 s2 y_expected $end" in check.vcd
    assert "#10\nb0011 s0\nb0000 s1\nb0011 s2\n" in check.vcd


def test_a_closer_design_has_more_progress(judge):
    near, far = (judge(WORD, "always @* y = a;", f"always @* y = {y};") for y in ("a ? a : 1", "~a"))
    assert near.progress > far.progress == 0


def test_a_reference_that_is_always_x_vouches_for_nothing(judge):
    check = judge(FLOP, "always @(posedge clk) q <= !q;", SYNC)
    assert (check.status, check.vouches) == ("pass", False)
    assert "always x" in check.detail


@pytest.mark.parametrize(
    ("ports", "fix"),
    [
        ("output [3:0] y", "the reference's port a is missing; add `input [3:0] a`"),
        ("input [3:0] b, output [3:0] y", "the reference's port a is missing; rename b to a"),
        ("input [3:0] a, c, output [3:0] y", "the reference has no port c; remove it"),
        ("input [3:0] a, output y", "y has width 1, but 4 in the reference; write `output [3:0] y`"),
        ("output [3:0] a, y", "a is an output, but an input of the reference; write `input [3:0] a`"),
    ],
)
def test_ports_must_match_by_name(make_design, settings, ports, fix):
    oracle = ReferenceOracle(
        make_design("module m(input [3:0] a, output [3:0] y); assign y = a; endmodule"), settings
    )
    check = oracle.check(make_design(f"module m({ports}); endmodule"))
    assert (check.status, check.detail) == ("fail", fix)


def test_names_may_coincide_and_defaults_may_not(make_design, settings):
    text = """package p; localparam K = {}; endpackage
    module part(input [3:0] a, output [3:0] y); assign y = a + p::K; endmodule
    module m #(parameter N = {}) (input [3:0] a, output [3:0] y); part u(.a(a + 4'(N)), .y); endmodule"""
    oracle = ReferenceOracle(make_design(text.format(1, 2)), settings)
    assert oracle.check(make_design(text.format(2, 1))).detail == "proved equivalent to the reference"
    assert oracle.check(make_design(text.format(2, 2))).status == "fail"
    hint = "; the parameter N is 3, but 2 in the reference (--param sets both)"
    assert oracle.check(make_design(text.format(1, 3))).detail.endswith(hint)


def test_a_design_that_hangs_is_at_fault(judge):
    check = judge("input a, output reg y", "always @* y = a;", "always @* while (a) y = a;", timeout=2)
    assert check.status == "fail"
    assert "look for a combinational loop" in check.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("module m(input a); endmodule", "has no outputs"),
        ("module m(input a, output y); assign y = ; endmodule", r"does not compile \(design.sv:1"),
        ("module m(input a, output y); absent u(a, y); endmodule", "does not compile .*absent"),
        ("module m(input a, output y); initial #200 $finish; endmodule", "ended the simulation"),
        ("module m(input real a, output y); endmodule", "not made of bits"),
    ],
)
def test_a_broken_reference_cannot_judge(make_design, settings, text, cause):
    with pytest.raises(CannotJudge, match=cause):
        ReferenceOracle(make_design(text), settings)


def test_a_brief_reference_can_reject_and_never_vouches(make_design, settings):
    right, wrong = (make_design(f"module m ({FLOP}); {body} endmodule") for body in (SYNC, ASYNC))
    oracle = ReferenceOracle(right, settings, brief=True)
    assert (oracle.check(right).status, oracle.check(right).vouches) == ("pass", False)
    assert oracle.check(wrong).status == "fail"
