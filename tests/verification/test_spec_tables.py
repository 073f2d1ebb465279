"""Reading tables, maps, machines and waveforms into the model of behaviour."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_verify.spec import read_spec
from cass_verify.verdict import CannotJudge

GATE = "module gate(input a, b, output y);\n\n"
CODER = "module coder(input [1:0] s, output [7:0] y);\n\n"
LOCK = "module lock(input clk, rst, key, output open);\n\nA synchronous reset leads to SHUT.\n\n"


def only(text):
    spec = read_spec(text)
    assert len(spec.behaviours) == 1, spec.skipped
    return spec.behaviours[0]


def lookup(table, state, vector):
    """The outputs and the next state for a string of input bits."""
    rules = [
        rule
        for rule in table.rules
        if rule.state == state
        and all(p in ("-", v) for p, v in zip(table.pattern(rule), vector, strict=True))
    ]
    return "".join({v: 0 for rule in rules for v in rule.then.values()}) + "".join(
        r.next_state for r in rules
    )


def function(table):
    return [
        lookup(table, "", "".join(bits))
        for bits in itertools.product("01", repeat=sum(table.inputs.values()))
    ]


@pytest.mark.parametrize(
    "table",
    [
        "| A | B | Y | Notes |\n|---|---|---|---|\n| 0 | x | 0 | idle |\n| 1 | 0 | **1** | go |\n"
        "| 1 | 1 | 0 | |",
        "a b y\n0 0 0\n0 1 0\n1 0 1\n1 1 0",
        "b a | y\n----+--\n0 0 | 0\n1 0 | 0\n0 1 | 1\n1 1 | 0",
        "| ab | y |\n|--|--|\n| 10 | H |\n| default | L |",
        "| Inputs | | Output |\n|--|--|--|\n| a | b | y |\n| 0 | - | 0 |\n| 1 | 0 | 1 |\n| 1 | 1 | 0 |",
        "| a | 0 | 0 | 1 | 1 |\n|-|-|-|-|-|\n| b | 0 | 1 | 0 | 1 |\n| y | 0 | 0 | 1 | 0 |",
        "The first match wins.\n\n| a | b | y |\n|--|--|--|\n| x | 1 | 0 |\n| 1 | x | 1 |\n| x | x | 0 |",
        "| a\\b | 1 | 0 |\n|---|---|---|\n| 0 | 0 | 0 |\n| 1 | 0 | 1 |",
        "     a\n b   0   1\n 0 | 0 | 1 |\n 1 | 0 | 0 |",
        "┌───┬───┬───┐\n│ a │ b │ y │\n├───┼───┼───┤\n│ 0 │ X │ 0 │\n│ 1 │ 0 │ 1 │\n│ 1 │ 1 │ 0 │\n"
        "└───┴───┴───┘",
    ],
)
def test_every_layout_gives_the_same_function(table):
    read = only(GATE + table)
    assert (function(read), read.gaps) == (["0", "0", "1", "0"], ())


@pytest.mark.parametrize(
    "cells",
    [
        ("0x00", "0x1F", "8'h20", "8'b1111_1111"),
        ("00", "1F", "20", "FF"),
        ("0", "31", "32", "-1"),
        ("0000 0000", "00011111", "8'd32", "FFh"),
    ],
)
def test_numbers_in_any_radix(cells):
    read = only(CODER + "s | y\n" + "".join(f"{index} | {cell}\n" for index, cell in enumerate(cells)))
    assert [int(value, 2) for value in function(read)] == [0, 31, 32, 255]


def test_ranges_constants_and_copied_inputs():
    header = (
        "module m(input [1:0] op, input [2:0] p, q, output [2:0] y);\n\nPASS = 2'b00 and SWAP = 2'b01.\n\n"
    )
    read = only(header + "op | y\nPASS | p\nSWAP | q\n2-3 | 0")
    assert read.gaps == ()
    assert [(r.when["op"], r.then["y"]) for r in read.rules] == [
        ("00", "=p"),
        ("01", "=q"),
        ("10", "000"),
        ("11", "000"),
    ]


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        (GATE + "a b y\n0 0 0\n0 1 0\n1 1 1", "it gives no y for a=1, b=0"),
        (GATE + "a | y\n0 | 0\n1 | 1", "it says nothing of b"),
        (GATE + "a | b | y\n0 | x | x\n1 | x | -", "it fixes no output, so no design could fail it"),
        (GATE + "a | b | y\n0 | x | hold\n1 | x | 1", "'hold' on line 4 could not be read"),
        (CODER + "s | y[0]\n0 | 0\n1-3 | 1", "it gives only some bits of y"),
        (GATE + "time a b y\n0 0 0 0\n1 0 1 0\n2 1 0 0\n3 1 1 1", "a waveform is only an example"),
        (
            LOCK + "SHUT (0) --1--> FREE\nFREE (1) --0--> SHUT\nIt has two states.",
            "it gives no next state for state FREE, key=1",
        ),
    ],
)
def test_what_keeps_a_table_from_verifying(text, gap):
    assert only(text).gaps[0] == gap


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (GATE + "a b mode y\n0 0 0 0\n0 0 1 1", "the column 'mode' is not a port"),
        (GATE + "a | Phase | y\n0 | early | 0\n0 | late | 1", "lines 4 and 5 differ in what was not read"),
        (
            GATE + "The buggy version gives:\n\na b y\n0 0 0\n0 1 1",
            "it may not show the behaviour that is wanted",
        ),
        (GATE + "Its submodule does this:\n\na b y\n0 0 0\n0 1 1", "it may describe another module"),
        (CODER + "s | y (abcdefgh)\n0 | 00000001\n1 | 00000010", "is not certain"),
        (CODER + "s | y\n0 | 01\n1 | 10", "could not be read"),
        (LOCK + "key | open\n0 | 0\n1 | 1", "the table does not say when its outputs change"),
        (
            LOCK + "The state's output is registered.\n\nSHUT --1/1--> SHUT\nSHUT --0/0--> SHUT",
            "timing is not certain",
        ),
        (
            LOCK + "States:\n\nSHUT (0) --timer ends--> FREE\nFREE (1) --0--> SHUT",
            "is not about the inputs alone",
        ),
        (LOCK + "cycle rst key open\n0 0 1 1\n1 0 0 0", "the state that it starts from is not known"),
    ],
)
def test_what_is_not_certain_is_skipped(text, why):
    spec = read_spec(text)
    assert not spec.behaviours
    assert why in spec.skipped[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GATE + "a b y\n0 x 0\n1 1 1\n0 1 1", "lines 4 and 6 of the spec contradict each other on y"),
        (
            LOCK + "SHUT (0) --1--> SHUT\nSHUT (0) --1--> FREE\nThese are its states.",
            "on the state after SHUT",
        ),
    ],
)
def test_rows_that_contradict_each_other_are_an_error(text, message):
    with pytest.raises(CannotJudge, match=f"{message}; correct one of them"):
        read_spec(text)


@pytest.mark.parametrize(
    "machine",
    [
        "State | key=0 | key=1 | open\nSHUT | SHUT | FREE | 0\nFREE | SHUT | FREE | 1",
        "| Present state | Next state | | Output |\n|-|-|-|-|\n| | key=0 | key=1 | |\n"
        "| SHUT | SHUT | FREE | 0 |\n"
        "| FREE | SHUT | FREE | 1 |",
        "state  key  next  open\nSHUT  0  SHUT  0\nSHUT  1  FREE  0\nFREE  0  SHUT  1\nFREE  1  FREE  1",
        "state | key=0 | key=1\nSHUT | SHUT/0 | FREE/0\nFREE | SHUT/1 | FREE/1",
        "From | Condition | To\nSHUT | key | FREE\nSHUT | else | SHUT\nFREE | !key | SHUT\n"
        "FREE | key is high | FREE"
        "\n\nopen is 1 only in FREE.",
        "- SHUT -> FREE when key == 1\n- FREE → SHUT if not key\n\nOtherwise it stays in the same state.\n\n"
        "| State | open |\n|--|--|\n| SHUT | 0 |\n| FREE | 1 |",
        "```mermaid\nstateDiagram-v2\n[*] --> SHUT\nSHUT --> FREE: key / open=0\n"
        "SHUT --> SHUT: !key / open=0\n"
        "FREE --> FREE: key / open=1\nFREE --> SHUT: !key / open=1\n```",
        "SHUT (open=0) --key=1--> FREE\nSHUT --key=0--> SHUT\nFREE (open=1) --1--> FREE\nFREE --0--> SHUT",
    ],
)
def test_every_form_gives_the_same_machine(machine):
    read = only(LOCK + machine)
    steps = [lookup(read, state, key) for state in ("SHUT", "FREE") for key in "01"]
    assert (steps, read.initial, read.gaps) == (["0SHUT", "0FREE", "1SHUT", "1FREE"], "SHUT", ())


def test_a_map_for_each_output_makes_one_table():
    maps = "For s:\n\na\\b 0 1\n0 0 1\n1 1 0\n\nFor c:\n\na\\b 0 1\n0 0 0\n1 0 1"
    read = only("module half(input a, b, output s, c);\n\n" + maps)
    assert (read.outputs, read.gaps) == ({"s": 1, "c": 1}, ())


def test_headings_may_stand_closer_than_their_cells():
    rows = "time  level y\n0ns   0     1\n5ns   1     0\n10ns  0     1"
    assert len(only("module m(input level, output y);\n\n" + rows).rules) == 3


def test_a_machine_without_its_register_is_a_truth_table():
    header = "module m(input state, go, output next_state, busy);\n\nIDLE = 1'b1 and RUN = 1'b0.\n\n"
    read = only(header + "State | go=0 | go=1 | Output\nIDLE | IDLE | RUN | 0\nRUN | IDLE | IDLE | 1")
    assert read.gaps == ()
    assert {"state": "1", "go": "1"} in [r.when for r in read.rules if r.then == {"next_state": "0"}]


def test_an_absurd_range_has_no_width_and_costs_nothing():
    spec = read_spec("Inputs: a[999999999:0]\nOutputs: y\n\na | y\n0 | 1\n1 | 0")
    assert spec.interface.inputs[0].width is None


def test_wavedrom_is_sampled():
    lanes = (
        "{signal: [{name:'s', wave:'=.=|=', data:['1','2','3']}, "
        "{name:'y', wave:'x==|=', data:'0x10 0x20 0'}]}"
    )
    assert only(CODER + lanes).markdown().splitlines()[2:] == [
        "| 01 | -------- |",
        "| 01 | 00010000 |",
        "| 10 | 00100000 |",
    ]


@given(st.lists(st.sampled_from("01d"), min_size=8, max_size=8), st.permutations(["00", "01", "11", "10"]))
def test_any_karnaugh_map_reads_back(cells, labels):
    rows = [f"{p} | " + " | ".join(cells[int(p + label, 2)] for label in labels) for p in "01"]
    read = only(
        "module m(input p, q, r, output y);\n\n" + "\n".join(["p\\qr | " + " | ".join(labels), *rows])
    )
    assert function(read) == [cell.replace("d", "-") for cell in cells]


@given(st.sets(st.text("01x", min_size=3, max_size=3), min_size=2, max_size=6))
def test_a_table_is_complete_just_when_it_covers_every_input(patterns):
    read = only(
        "module m(input [2:0] v, output y);\n\nv | y\n" + "".join(f"{p} | 1\n" for p in sorted(patterns))
    )
    covered = {bits for p in patterns for bits in itertools.product(*(c.replace("x", "01") for c in p))}
    assert (not read.gaps) == (len(covered) == 8)
