from hypothesis import given, settings, strategies

from cass_verify.mutants import mutate, strength
from cass_verify.reference import ReferenceOracle

COUNTER = """module m #(parameter W = 4) (input clk, rst, up, input [W-1:0] step, output reg [W-1:0] q);
  always @(posedge clk or posedge rst)
    if (rst) q <= '0;
    else if (up && q < 4'd9) q <= q + step;
endmodule"""


@settings(max_examples=10)
@given(seed=strategies.integers(0, 1000))
def test_mutants_are_seeded_distinct_and_keep_the_interface(make_design, seed):
    design = make_design(COUNTER)
    mutants = mutate(design, 8, seed)
    texts = [mutant.design.home.text for mutant in mutants]
    assert len({*texts, design.home.text}) == 9
    assert texts == [mutant.design.home.text for mutant in mutate(design, 8, seed)]
    assert all(mutant.design.interface == design.interface for mutant in mutants)


def test_each_kind_of_edit_is_made_and_placed(make_design):
    edits = {(m.where, m.before, m.after) for m in mutate(make_design(COUNTER), 1000)}
    assert edits >= {
        ("design.sv:2", "posedge clk", "negedge clk"),
        ("design.sv:2", "posedge clk or posedge rst", "posedge clk"),
        ("design.sv:3", "rst", "!(rst)"),
        ("design.sv:3", "q <= '0;", "begin end"),
        ("design.sv:4", "q < 4'd9", "q <= 4'd9"),
        ("design.sv:4", "q < 4'd9", "q < 4'd10"),
        ("design.sv:4", "q + step", "q - step"),
        ("design.sv:4", "q + step", "q + q"),
    }


def test_only_survivors_that_differ_are_warned_of(make_design, settings):
    design = make_design("module m(input [1:0] a, output y); assign y = a == 3; endmodule")
    check = strength(design, lambda mutant: "!=" in mutant.home.text, 100, settings)
    assert check.status == "pass"
    assert check.detail == (
        "the oracles catch 1 of 5 mutants; 3 that differ from the design survive; "
        "1 proved equivalent to the design"
    )
    assert (
        "design.sv:1: no oracle notices `a == 3` changed to `a == 2`, "
        "after which y is 0, expected 1, at 10 ns (inputs: a=2'h3); test that case"
    ) in check.warnings
    assert [s["after"] for s in check.data["survivors"] if not s["differs"]] == ["a >= 3"]


def test_the_design_as_its_own_reference_lets_none_through(make_design, settings):
    design = make_design(COUNTER)
    oracle = ReferenceOracle(design, settings)
    check = strength(design, lambda mutant: oracle.check(mutant).status == "fail", 10, settings)
    assert check.data["caught"] + check.data["equivalent"] == check.data["mutants"] == 10
    assert not check.warnings


def test_a_design_with_nothing_to_edit_is_skipped(make_design, settings):
    assert strength(make_design("module m(output y); endmodule"), bool, 5, settings).status == "skip"
