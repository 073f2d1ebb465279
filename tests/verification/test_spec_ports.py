"""Reading ports, parameters, names and clocking, and holding a design to them."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_verify.interface import Clocking, Parameter
from cass_verify.spec import interface_faults, read_spec
from cass_verify.spec.document import MAX_CHARACTERS
from cass_verify.verdict import CannotJudge

GAUGE = "i:clk/1 i:load/1 i:level/8 o:total/9"
STYLES = {
    "header": (
        "```\nmodule gauge (input clk, load, // strobe\n input [7:0] level, output reg [8:0] total);\n```"
    ),
    "old header": "module gauge(clk, load, level, total);\ninput clk, load;\ninput [7:0] level;\n"
    "output [8:0] total;\n\nIt adds up the level.",
    "table": "| Bits | Meaning | **Port** | Dir |\n|---|---|---|---|\n| 1 | a \\| b | `clk`, `load` | in |\n"
    "| 8 | | **level** | I |\n| 9 bits | | total | Output |",
    "bare table": "Name | Direction | Width\n-- | -- | --\nclk | input | 1\nload | input | 1\n"
    "level[7:0] | input | 8-bit\ntotal | output | [8:0]",
    "columns": "\tclk\tin\t1\n\tload\tin\t1\ttake a sample\n\tlevel\tin\t8\n\ttotal\tout\t9\tthe sum",
    "bullets": "Ports are one bit unless stated.\n\n* input clk\n* input load\n* input level (8 bits)\n"
    "* output total (9 bits)",
    "blocks": "## Inputs\n- `clk`: the clock\n- `load` (1 bit): strobe\n  - `0`: wait\n"
    "- `level`: An 8-bit input, from the probe\n\n## Outputs\n1. **total [8:0]** - the sum\n\n"
    "## Notes\n- `acc`: inner",
    "inline": "Inputs: clk, load (1 bit each), level[7:0]\nOutputs: total (9 bits)",
    "run on": "Inputs: clk, load (1 bit each),\n  level[7:0],\nOutputs: total[8:0],",
    "one line": "Inputs: clk, load (1 bit each), level[7:0]. Outputs: total[8:0].",
    "notes": (
        "Ports:\n- `clk` (input)\n- `load` (in, 1)\n- `level` (input, 8 bits): raw\n- `total`: output, 9 bits"
    ),
    "sentence": "It has 1-bit inputs `clk` and `load`, an 8-bit input `level` and a 9-bit output `total`.",
}
TIDY = "module gauge(input clk, load, input [7:0] level, output [8:0] total); endmodule"


def ports(spec):
    return " ".join(f"{port.direction[0]}:{port.name}/{port.width}" for port in spec.interface.ports)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \n"])
@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_the_same_ports(style, ending):
    spec = read_spec(("Write a module named `gauge`.\n\n" + STYLES[style]).replace("\n", ending))
    assert (spec.interface.name, ports(spec), spec.complete) == ("gauge", GAUGE, True)


@pytest.mark.parametrize(
    "distraction",
    [
        "Each sample is added on the rising edge, and the running sum depends on the\n"
        "input history. It wraps.",
        "First the input w is kept\nthen the gain in 1 step\nlast the bias in 1 step",
        "1. Lead-in: nothing happens.\n2. Update: output the sum.",
        "## Example\n\nInputs:\n- sample_a: 3\n\nOutputs:\n- result_a: 3",
        "## Submodule `adder9`\n\nInputs:\n- x_in (9 bits)\n\nOutputs:\n- y_out (9 bits)",
        "It instantiates this cell:\n\n```\nmodule adder9(input [8:0] x, output [8:0] y);\n```",
        "It is used like this:\n\n```\ngauge g0 (.clk(clk), .load(go), .level(raw), .total(sum));\n```",
        "## Internal signals\n\n| Name | Width | Description |\n|---|---|---|\n| acc_q | 9 | the sum |",
    ],
)
def test_other_names_are_not_taken_for_ports(distraction, make_design):
    spec = read_spec(f"Write a module named `gauge`.\n\n{STYLES['bullets']}\n\n{distraction}\n")
    assert ports(spec) == GAUGE
    assert spec.header is None
    assert interface_faults(spec, make_design(TIDY), {}) == []


@pytest.mark.parametrize(
    "joint",
    [
        ", and drives the output",
        " and produces an output",
        " and sets output",
        ", and gives one output",
        " and returns a registered output",
        ", and output",
    ],
)
@pytest.mark.parametrize("mark", ["`", ""])
def test_a_verb_after_a_list_of_inputs_is_no_port(joint, mark):
    text = f"It takes the inputs `lhs` (4 bits) and `rhs` (4 bits){joint} `total` (5 bits)."
    assert ports(read_spec(text.replace("`", mark))) == "i:lhs/4 i:rhs/4 o:total/5"


def test_code_to_be_fixed_is_not_binding():
    spec = read_spec("Fix the bug.\n\nmodule pick(input [3:0] a, output y);\nassign y = a;\nendmodule")
    assert not spec.interface.ports
    assert spec.skipped == (
        "line 3: skipped the header of pick: it is code to be changed, and its ports may change too",
    )


def test_a_header_and_a_table_bind_only_where_they_agree():
    spec = read_spec(STYLES["table"] + "\n\n" + STYLES["header"].replace("load", "lode"))
    assert (ports(spec), spec.complete, spec.header) == ("i:clk/1 i:level/8 o:total/9", False, None)


@pytest.mark.parametrize(
    "item",
    ["valid, data (8 bits)", "data: 8-bit mode enable", "data[W-1:0]", "data[8]", "data[3:0] (8 bits)"],
)
def test_an_uncertain_width_is_left_open(item):
    spec = read_spec(f"Inputs:\n- {item}\n\nOutputs:\n- y")
    assert spec.interface.inputs[0].width is None


def test_an_unread_item_makes_the_list_incomplete():
    spec = read_spec("Inputs:\n- a_in\n- whatever the bus needs\n\nOutputs:\n- y")
    assert not spec.complete
    assert spec.skipped == ("line 3: skipped 'whatever the bus needs': it does not open with a port's name",)


@pytest.mark.parametrize("item", ["a0..a3: input, 8 bits", "en: count enable", "en (input, optional)"])
def test_an_unread_neighbour_makes_the_list_incomplete(item):
    spec = read_spec(f"Ports\n-----\n- sel: input, 2 bits\n- {item}\n- y: output, 8 bits")
    assert (ports(spec), spec.complete, len(spec.skipped)) == ("i:sel/2 o:y/8", False, 1)


def test_ports_may_be_called_in_and_out():
    assert ports(read_spec("Inputs:\n- in (8 bits)\nOutputs:\n- out: 3 bits")) == "i:in/8 o:out/3"


@pytest.mark.parametrize(
    "words", ["The testbench module `check_it` runs it.", "It feeds the `sink_a` module."]
)
def test_another_modules_name_is_not_taken(words):
    assert read_spec(f"Write a counter. {words}\n\n{STYLES['inline']}").interface.name is None


WIDE = (
    "Parameters:\n- `LANES` (default 4)\n- `W`: bits in a lane, default 8\n\n"
    "Inputs:\n- `d` (LANES*W bits)\n\nOutputs:\n- `pick` [$clog2(LANES)-1:0]"
)


def test_widths_keep_their_parameters():
    interface = read_spec(WIDE).interface
    assert interface.parameters == (Parameter("LANES", "4"), Parameter("W", "8"))
    assert [(p.range, p.width) for p in interface.ports] == [
        ("[LANES*W-1:0]", 32),
        ("[$clog2(LANES)-1:0]", 2),
    ]


def test_widths_are_checked_at_the_values_in_force(make_design):
    header = (
        "module m #(parameter LANES = 4, W = 8) (input [%s] d, output [$clog2(LANES)-1:0] pick); endmodule"
    )
    spec, values = read_spec(WIDE), {"LANES": "8"}
    assert interface_faults(spec, make_design(header % "LANES*W-1:0").with_parameters(values), values) == []
    assert interface_faults(spec, make_design(header % "31:0").with_parameters(values), values) == [
        "d has 32 bits, but the spec gives it 64; declare `input [LANES*W-1:0] d` "
        "and keep the spec's parameter defaults"
    ]
    fixed = make_design("module m #(parameter W = 8) (input [31:0] d, output [1:0] pick); endmodule")
    assert interface_faults(spec, fixed, {}) == [
        "m has no parameter LANES; add `parameter LANES = 4` to its header"
    ]


def test_each_fault_has_its_fix(make_design):
    design = make_design("module gauge(input CLK, output [7:0] level, output total, input spare); endmodule")
    assert interface_faults(read_spec(STYLES["table"]), design, {}) == [
        "gauge has CLK where the spec has clk; rename it",
        "gauge has no port load; add `input load`",
        "level is an output, but the spec makes it an input; declare `input [7:0] level`",
        "total has 1 bit, but the spec gives it 9; declare `output [8:0] total`",
        "spare is not a port in the spec; remove it from the header",
    ]


def test_a_clock_that_is_not_listed_is_no_fault(make_design):
    spec = read_spec("Inputs: load, level[7:0]\nOutputs: total[8:0]\n\nIt adds at every clock.")
    assert interface_faults(spec, make_design(TIDY), {}) == []


@pytest.mark.parametrize(
    ("reset", "words", "expected"),
    [
        ("rst", "`rst` is synchronous and active high.", (None, False, False)),
        (
            "rst_n",
            "It counts on the falling edge of clk. The reset is asynchronous.",
            ("negedge", True, True),
        ),
        (
            "rst",
            "An active-low asynchronous reset, and an active-high synchronous enable.",
            (None, True, True),
        ),
        ("rst", "`en` is synchronous and active low; reset clears q.", (None, None, None)),
        (
            "kill",
            'All ports are one bit unless said otherwise. It has an asynchronous reset "kill".',
            (None, True, None),
        ),
        ("rst", "The reset is not asynchronous.", (None, None, None)),
        ("rst", "On the rising edge of clk, q shows a falling edge of en.", ("posedge", None, None)),
    ],
)
def test_clocking(reset, words, expected):
    spec = read_spec(f"Inputs: clk, {reset}, `en`\nOutputs: q\n\n{words}")
    edge, asynchronous, active_low = expected
    assert spec.clocking == Clocking("clk", edge, reset, asynchronous, active_low)


def test_a_control_listed_after_the_word_reset_is_not_the_reset():
    ports = "Inputs: clk, wipe, load\nOutputs: q\n\nAll ports are one bit unless said otherwise."
    assert read_spec(f"{ports} It has synchronous reset, load and hold.").clocking.reset is None


def test_a_header_cannot_include_a_file(tmp_path):
    (tmp_path / "ports.vh").write_text("input secret,")
    spec = read_spec(f'module m (\n`include "{tmp_path}/ports.vh"\noutput y);')
    assert not spec.interface.ports


def test_too_long_a_spec_is_refused():
    with pytest.raises(CannotJudge, match="more than 1,000,000 characters; keep the part about this module"):
        read_spec("a" * (MAX_CHARACTERS + 1))


@given(
    st.dictionaries(
        st.from_regex(r"[d-h]{1,4}_[a-z0-9]{1,4}x", fullmatch=True),
        st.tuples(st.sampled_from(["input", "output"]), st.integers(1, 99)),
        min_size=1,
        max_size=6,
    ),
    st.permutations(range(3)),
)
def test_any_port_table_reads_back(declared, order):
    rows = [("Name", "Direction", "Width"), ("---",) * 3, *((n, d, str(w)) for n, (d, w) in declared.items())]
    spec = read_spec("\n".join("| " + " | ".join(row[index] for index in order) + " |" for row in rows))
    assert {port.name: (port.direction, port.width) for port in spec.interface.ports} == declared


PIECES = [
    *STYLES.values(),
    "\n",
    "\n\n",
    "|",
    " ",
    "(",
    "[",
    "- ",
    "a",
    "0",
    "A --1--> B",
    "state",
    "Inputs:",
]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.integers(0, 200)), max_size=10))
def test_scrambled_text_gives_distinct_names(pieces):
    with contextlib.suppress(CannotJudge):
        names = [port.name for port in read_spec("".join(p[:n] for p, n in pieces)).interface.ports]
        assert len(set(names)) == len(names)
