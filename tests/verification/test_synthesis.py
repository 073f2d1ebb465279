from dataclasses import replace

import pytest

from cass_verify.synthesis import synthesize


@pytest.fixture
def synthesized(make_design, settings):
    def run(body, **changes):
        ports = "input clk, a, b, input [3:0] v,\n output logic y, output logic [4:0] c"
        text = f"module m({ports});\n{body}\nendmodule"
        return synthesize(make_design(text), replace(settings, **changes))

    return run


def test_cells_are_counted(synthesized):
    check = synthesized("always_ff @(posedge clk) y <= a ^ b;")
    assert (check.status, check.detail, check.data) == ("pass", "2 word-level cells in Yosys", {"cells": 2})


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("always @* if (a) y = b;", "design.sv:3: y is a latch"),
        ("always_comb case (v) 0: y = a; 1: y = b; endcase", "design.sv:3: y is a latch"),
        (
            "always @(posedge clk) y <= a;\nalways @(posedge clk) y <= b;",
            "design.sv:2: y has multiple drivers",
        ),
        ("wire w; assign w = a; assign w = b; assign y = w;", "design.sv:3: w has multiple drivers"),
        ("wire w = y & a; assign y = w | b;", "design.sv:3: combinational loop through"),
        ("always @(posedge clk) y <= #1 a;", "design.sv:3: synthesis ignores the delay #1; remove it"),
    ],
)
def test_a_warning_has_its_place_and_a_fix(synthesized, body, warning):
    check = synthesized(body)
    assert check.status == "pass"
    assert len(check.warnings) == 1
    assert check.warnings[0].startswith(warning)
    assert "; " in check.warnings[0]


@pytest.mark.parametrize(
    "body",
    [
        "assign c = {v & c[3:0], a};",
        "always @* case (v[1:0]) 0: y = a; 1: y = b; 2: y = 0; 3: y = 1; endcase",
        "integer i; always @* begin y = 0; if (a) for (i = 0; i < 4; i++) y ^= v[i]; end\n"
        "always @(posedge clk) for (i = 0; i < 4; i = i + 1) c[i] <= v[3 - i];",
        "typedef enum logic {A, B} e; e s; always_ff @(posedge clk) s <= e'(a); assign y = s == B;",
    ],
)
def test_sound_code_has_no_warning(synthesized, body):
    check = synthesized(body)
    assert (check.status, check.warnings) == ("pass", ())


def test_what_yosys_cannot_do_is_skipped_with_the_reason(synthesized):
    check = synthesized("real r; always @(posedge clk) begin r = r + a; y <= #2 r > 2.5; end")
    assert check.status == "skip"
    assert check.detail.startswith("Yosys cannot read it (")
    assert len(check.warnings) == 1
    slow = synthesized("integer i; always @* for (i = 0; i < 9999999; i++) y = y ^ a;", timeout=0.2)
    assert (slow.status, slow.detail) == ("skip", "Yosys ran out of time")
