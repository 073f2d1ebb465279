"""The spec's tables, run on designs in the real simulator."""

import ast

import pytest

from cass_verify.spec import read_spec, spec_oracles

TABLE = "| A | B | Y |\n|---|---|---|\n| 0 | x | 0 |\n| 1 | 0 | 1 |\n| 1 | 1 | 0 |\n"
GATE = "module gate(input a, b, output logic y); %s endmodule"
PAIR = """module pair(input clk, rst, d, output seen);

The reset is %s, active high, and leads to state NONE.

| state | d=0  | d=1 | seen |
|-------|------|-----|------|
| NONE  | NONE | ONE | 0    |
| ONE   | NONE | TWO | 0    |
| TWO   | NONE | TWO | 1    |
"""
DETECTOR = """module pair(input clk, rst, d, output seen);
  reg [8:0] run;
  always @(posedge clk %s) if (rst) run <= 0; else run <= d ? run + (run != 511) : 0;
  assign seen = %s;
endmodule"""


@pytest.fixture
def check(settings, make_design):
    def run(spec, design, trace=False):
        [oracle] = spec_oracles(read_spec(spec), settings)
        return oracle.check(make_design(design), trace)

    return run


def test_a_complete_table_vouches_without_a_port_list(check):
    result = check(TABLE, GATE % "assign y = a & ~b;")
    assert (result.status, result.vouches, result.detail) == (
        "pass",
        True,
        "matches all 3 rows of the truth table",
    )
    assert result.data["table"].splitlines()[2] == "| 0 | - | 0 |"
    assert "'when': {'a': '1', 'b': '0'}" in result.files["test_gate_spec.py"]


def test_a_failure_names_the_row(check):
    result = check(TABLE, GATE % "assign y = a;", trace=True)
    assert result.detail == "y is 1, expected 0, at 80 ns (a=1, b=1), by line 5 of the spec"
    assert (result.mismatch.signal, result.mismatch.inputs) == ("y", {"a": "1", "b": "1"})
    assert 0.5 < result.progress < 1
    assert "$var" in result.vcd


@pytest.mark.parametrize("body", ["", "initial y = 0; always @* if (a) y = ~b;"], ids=["undriven", "latch"])
def test_designs_that_only_seem_right_fail(check, body):
    assert check(TABLE, GATE % body).status == "fail"


def test_an_input_that_the_table_leaves_out_may_have_either_level(check):
    result = check(TABLE, "module gate(input a, b, on, output y); assign y = on & a & ~b; endmodule")
    assert (result.status, result.vouches) == ("pass", False)
    assert result.detail == "matches the 3 rows of the truth table, but it says nothing of on"


def test_a_table_that_does_not_fit_the_design_is_skipped(check):
    result = check(TABLE, "module gate(input a, b, output z); assign z = a; endmodule")
    assert (result.status, result.detail) == (
        "skip",
        "line 1: skipped the table: the column 'Y' is not a port",
    )


def test_a_spec_without_tables_has_no_oracle(settings):
    assert spec_oracles(read_spec("Inputs: a, b\nOutputs: y\n\nIt is an AND gate."), settings) == []


def test_a_state_table_vouches_whatever_the_encoding(check):
    result = check(PAIR % "synchronous", DETECTOR % ("", "run > 1"))
    assert result.vouches
    assert result.detail.startswith("matches all 3 rows of the state table, simulated for")


@pytest.mark.parametrize(
    ("reset", "sensitivity", "output"),
    [
        ("synchronous", "or posedge rst", "run > 1"),
        ("asynchronous", "", "run > 1"),
        ("synchronous", "", "run > 1 && d"),
        ("synchronous", "", "run > 1 && run != 200"),
    ],
    ids=["async for sync", "sync for async", "Mealy for Moore", "late bug"],
)
def test_wrong_machines_fail(check, reset, sensitivity, output):
    assert check(PAIR % reset, DETECTOR % (sensitivity, output)).status == "fail"


@pytest.mark.parametrize(("q", "status"), [("x 1 0 1", "pass"), ("1 0 1 1", "pass"), ("0 0 0 0", "fail")])
def test_a_waveform_may_be_sampled_before_or_after_the_edge(check, q, status):
    header = "module delay(input clk, d, output reg q);"
    rows = "".join(
        f"{cycle} {d} {value}\n" for cycle, (d, value) in enumerate(zip("1011", q.split(), strict=True))
    )
    result = check(f"{header}\n\ncycle d q\n{rows}", f"{header} always @(posedge clk) q <= d; endmodule")
    assert (result.name, result.status, result.vouches) == ("waveform", status, False)


def test_the_specs_words_stay_data_in_the_kept_test(check):
    result = check((PAIR % "synchronous").replace("TWO", "exit'"), DETECTOR % ("", "0"))
    [table] = [
        n.value for n in ast.parse(result.files["test_pair_spec.py"]).body if isinstance(n, ast.AnnAssign)
    ]
    assert ast.literal_eval(table)["rules"][-1]["state"] == "exit'"
