"""Designs on their own: how they are read, linted and kept from doing harm."""

import itertools
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cassrtl
from cass_verify.checker import Checker, Oracles
from cass_verify.filelist import FileList, read_filelist
from cass_verify.preprocess import MAX_NESTING, File, preprocess
from cass_verify.source import tokens
from cass_verify.text import MAX_FILE_BYTES, decode

DOUBLING = f"`define M0 {'y = a; ' * 99}\n" + "".join(f"`define M{i + 1} `M{i} `M{i}\n" for i in range(40))


def module(body, before=""):
    return f"{before}\nmodule m (input clk, input a, output logic y);\n{body}\nendmodule\n"


def test_without_an_oracle_it_is_unverified():
    result = cassrtl.verify(module("assign y = a;"))
    assert (result.verdict, result.top, result.warnings) == ("unverified", "m", ())


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("assign y = b;", "design.sv:3: use of undeclared identifier 'b'; declare it"),
        (
            "wire w;\nalways @* w = a;",
            "design.sv:4: cannot assign to a net within a procedural context; declare",
        ),
        ("reg y;", "a port in the header is already declared"),
        ("assign y = a;\nalways @(posedge clk) y <= 0;", "drive it from one always block or one assign"),
        ("assign a = 1;", "do not drive an input"),
        ("assign y = a", "design.sv:3: expected ';'"),
        ("sub u (a, y);", "unknown module 'sub'"),
        ("assign y = a `UNDEFINED;", "unknown macro"),
    ],
)
def test_lint_names_the_line_and_a_fix(body, message):
    result = cassrtl.verify(module(body))
    assert result.verdict == "failed"
    assert message in result.reason


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("always @(clk) y = a & clk;", "design.sv:3: the sensitivity list lacks a"),
        ("always @(posedge clk) y = a;", "design.sv:3: y gets a blocking assignment"),
        (
            "reg r; always @* unique case (a) 0: r = 1; 1: r = 0; endcase always @(posedge clk) y = r;",
            "y gets a",
        ),
        ("wire [1:0] w = a; always @* y = w[2];", "keep the index inside"),
    ],
)
def test_warnings(body, warning):
    result = cassrtl.verify(module(body).replace("logic", "reg"))
    assert result.verdict == "unverified"
    assert any(warning in text for text in result.warnings), result.warnings


def test_the_design_is_held_against_the_specs_clock_and_reset():
    spec = "module m (input clk, input rst, output logic q);\nrst is an asynchronous, active-high reset."
    design = "module m (input clk, rst, output logic q); always @(posedge clk%s) q <= rst ? 0 : !q; endmodule"
    assert "in the design it is synchronous" in cassrtl.verify(design % "", spec=spec).warnings[0]
    assert cassrtl.verify(design % ", posedge rst", spec=spec).warnings == ()
    assert cassrtl.verify((design % "").replace("q", "y"), spec=spec).verdict == "failed"


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("initial $finish;", ""),
        ("initial $fatal;", ""),
        ("initial `END;", "`define END $stop"),
        ("`ifdef __ICARUS__\ninitial $finish;\n`endif", ""),
        ("initial `J($fin, ish);", "`define J(a, b) a``b"),
        ('initial $system("true");', ""),
        ('integer f; initial f = $fopen("x", "w");', ""),
        ('reg r [0:1]; initial $writememh("x", r);', ""),
        ("initial $dumpvars;", ""),
        ("assign y = tb.want;", ""),
        ("initial $root.tb.errors = 0;", ""),
        ("if (0) assign y = tb.want;", ""),
        ("if (0) initial pass_all();", ""),
        ("defparam tb.N = 0;", ""),
        ("initial force a = 0;", ""),
    ],
)
def test_unsafe(body, before):
    result = cassrtl.verify(module(body, before))
    assert result.verdict == "failed"
    assert result.reason.startswith("unsafe: design.sv:")


def test_its_own_names_and_harmless_words_are_safe():
    body = """// $finish
    typedef struct packed { logic f; } s_t; s_t s; sub u ();
    function automatic logic flip(input logic v); return !v; endfunction
    if (1) begin : g wire w = flip(a); end
    assign s.f = g.w; assign y = s.f ^ u.w ^ $clog2(2);
    initial $display("$finish");"""
    assert cassrtl.verify(module(body, "module sub; wire w = 0; endmodule")).verdict == "unverified"


@pytest.mark.parametrize(
    "body", ['initial $display("hi");', 'reg r [0:1]; initial $readmemh("x", r);', '`include "{}"']
)
def test_a_model_may_not_print_or_read(settings, tmp_path, body):
    (tmp_path / "body.vh").write_text("assign y = a;")
    text = module(body.format(tmp_path / "body.vh"))
    checker = Checker(Oracles(), settings)
    assert checker.judge([File(Path("m.sv"), text)]).verdict == "unverified"
    assert checker.judge([File(Path("m.sv"), text, trusted=False)]).verdict == "failed"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.v", None, "cannot read"),
        ("a.v", b"\x89PNG\0\0", "is not a text file"),
        ("a.vhd", b"entity a is end;", "is VHDL"),
        ("a.v", b"library ieee;\nentity a is\nend a;", "is VHDL"),
        ("a.v", b"// nothing\n", "but has none"),
        ("a.v", b"module a; endmodule module b; endmodule", "could be a or b; name one with --top"),
        ("a.sv", module("assign y = a inside {0, 1};").encode(), "valid code that Icarus does not support"),
        ("a.v", (DOUBLING + module("initial begin `M40 end")).encode(), "expands to more than"),
        ("a.v", b'`include "a.v"\n' * 2, "has includes without end"),
        ("a.v", b" " * (MAX_FILE_BYTES + 1), "larger than 16 MB"),
        ("a.v", module(f"assign y = {'a + ' * 30 * MAX_NESTING} a;").encode(), "nests more than"),
        ("a.v", module(f"assign y = {'(' * 9000} a {')' * 9000};").encode(), "nests more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_judged(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    result = cassrtl.verify(tmp_path / name)
    assert result.verdict == "error"
    assert cause in result.reason
    assert "\n" not in result.reason


def test_any_file_order(tmp_path):
    files = {
        "top.sv": "module top (input [`W-1:0] a, output [`W-1:0] y);"
        "import pb::*; old u (a, y); localparam P = B; endmodule",
        "old.v": "`define W 4\nmodule old (input [3:0] bit, output [3:0] logic);"
        "assign logic = bit; endmodule",
        "b.sv": "package pb; localparam B = pa::A; endpackage",
        "a.sv": "package pa; localparam A = 1; endpackage",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for order in itertools.islice(itertools.permutations(files), 0, None, 5):
        result = cassrtl.verify([tmp_path / name for name in order])
        assert (result.verdict, result.top) == ("unverified", "top"), result.reason


def test_a_file_list(tmp_path):
    (tmp_path / "my rtl").mkdir()
    (tmp_path / "my rtl" / "m.sv").write_text(module("assign y = `A & `B;", '`include "b.vh"'))
    (tmp_path / "b.vh").write_text("`define B a")
    (tmp_path / "inner.f").write_text("my rtl\\m.sv  // the design\r\n")
    (tmp_path / "all.f").write_bytes(b"\xef\xbb\xbf# files\r\n+incdir+. +define+A=a\r\n-f inner.f\r\n")
    listed = FileList()
    read_filelist(tmp_path / "all.f", listed)
    assert listed == FileList([tmp_path / "my rtl" / "m.sv"], [tmp_path], ["A=a"])
    assert cassrtl.verify([], filelist=tmp_path / "all.f").verdict == "unverified"


def test_a_large_design():
    chain = "".join(f"wire w{i + 1} = w{i} ^ a;\n" for i in range(20_000))
    result = cassrtl.verify(module(f"wire w0 = a;\n{chain}assign y = w20000 ^ b;"))
    assert result.reason.startswith("design.sv:20004: use of undeclared identifier 'b'")


WORDS = re.findall(r"\S+", module("always @ ( posedge clk ) y <= a ? 1'b1 : ~ y ;"))


@given(
    st.lists(
        st.sampled_from([" ", "\n", "\t", "\n\n", " /* é\n */ ", " // x\n"]),
        min_size=len(WORDS),
        max_size=len(WORDS),
    )
)
def test_layout_changes_no_token_and_every_line_is_traced(settings, gaps):
    text = "".join(word + gap for word, gap in zip(WORDS, gaps, strict=True))
    [source] = preprocess([File(Path("m.sv"), text)], settings)
    found = tokens(source.root)
    assert "".join(token.rawText for token in found) == "".join(WORDS)
    edge = next(token for token in found if token.rawText == "posedge")
    assert source.where(edge) == f"m.sv:{text[: text.index('posedge')].count(chr(10)) + 1}"


@given(
    st.text("ab é\n;", max_size=40),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_encodings_and_line_ends_read_alike(text, encoding, ending):
    assert decode(text.replace("\n", ending).encode(encoding), "f") == text


def test_text_copied_from_a_terminal_loses_its_colours():
    assert decode(b"\x1b[1;31minput\x1b[0m [3:0] a\x1b[m;", "f") == "input [3:0] a;"
