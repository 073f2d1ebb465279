"""Testbenches as people write them, each against a right design and a wrong one."""

from pathlib import Path

import pytest

import cassrtl

RIGHT = """module inc #(parameter W = 4) (input clk, input [W-1:0] a, output reg [W-1:0] y);
  wire [W-1:0] next = a + 1;
  always @(posedge clk) y <= next;
endmodule
"""
WRONG = RIGHT.replace("a + 1", "a == 9 ? 0 : a + 1")


def bench(check='if (y !== want) $error("y: expected %0d, got %0d", want, y);', end="$finish;", items=""):
    return f"""module tb;
  reg clk = 0; reg [3:0] a = 0, want; wire [3:0] y; integer i, errors = 0;
  inc dut (.clk(clk), .a(a), .y(y));
  always #5 clk = ~clk;
  {items}
  initial begin
    for (i = 0; i < 16; i = i + 1) begin
      a = i; want = i + 1; @(negedge clk);
      {check}
    end
    {end}
  end
endmodule
"""


COCOTB = """import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

@cocotb.test()
async def error_free(dut):
    '''Counts, with no timeout or FAILURE.'''
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for a in range(16):
        dut.a.value = a
        await FallingEdge(dut.clk)
        await FallingEdge(dut.clk)
        assert dut.y.value == (a + 1) % 16, f"y is wrong for {a}"
"""


@pytest.fixture
def judge(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    folder.mkdir()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    def run(design, testbench, name="tb.sv", beside=None, **options):
        for file, text in {"inc.v": design, name: testbench, **(beside or {})}.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        before = set(tmp_path.rglob("*"))
        result = cassrtl.verify(folder / "inc.v", testbench=folder / name, **options)
        assert set(tmp_path.rglob("*")) == before
        return result

    return run


COUNT = "if (y !== want) errors = errors + 1;"
STYLES = {
    "error": bench(),
    "fatal": bench('if (y !== want) $fatal(1, "bad");'),
    "assert": bench("assert (y == want);"),
    "assert-else": bench('assert (y == want) $display("ok"); else $display("Mismatch at %0t", $time);'),
    "then-says-pass": bench('if (y != want) $display("FAIL %0d", i);', '$display("ALL PASSED"); $finish;'),
    "counts": bench(COUNT, '$display("%0d passed, %0d failed", 16 - errors, errors); $stop;'),
    "chosen-word": bench(COUNT, '$display("Result: %s", errors ? "FAILED" : "PASSED"); $finish;'),
    "pieces": bench('$write("case %0d: ", i); if (y === want) $display("ok"); else $display("error");'),
    "stderr": bench('if (y !== want) $fdisplay(32\'h8000_0002, "ERROR: y");'),
    "banner": bench(
        items='initial begin $display("Any MISMATCH is an ERROR"); $monitor("error=%b", y[0]); end'
    ),
    "inner-signal": bench("if (y !== want || dut.next !== want || dut.W != 4) $error;"),
    "watchdog": bench("wait (y === want);", items='initial begin #9000 $display("TIMEOUT"); $finish; end'),
    "silent-watchdog": bench("wait (y === want);", items="initial #9000 $finish;"),
    "events-run-out": bench("wait (y === want);", "").replace("always #5", "initial repeat (40) #5"),
    "dumps": bench(items='initial begin $dumpfile("/no/such/tb.vcd"); $dumpvars; end'),
    "no-spaces": bench(items='initial begin $dumpfile("a");$dumpvars;$display;$display;end'),
    "colour": bench('if (y !== want) $display("\\033[1;31mFAILED\\033[0m");'),
    "dots": bench('if (y !== want) $write("FAIL"); else $write(".");'),
    "assert-warns": bench('assert (y == want) else $warning("hm");'),
    "log-file": bench(
        'if (y !== want) $fdisplay(f, "ERROR at %0d", i);',
        items='integer f; initial begin f = $fopen("../my project/tb.log", "w"); if (!f) $error; end',
    ),
    "count-below": bench(COUNT, '$display("Number of errors:"); $display(errors); $finish;'),
    "table": bench(COUNT, '$display("| Total | Failed |\\n|---|---|\\n| 16 | %0d |", errors); $finish;'),
    "cycle-watchdog": bench("wait (y === want);", items="always @(posedge clk) if ($time > 9000) $finish;"),
    "fork-watchdog": bench("while (y !== want) @(posedge clk);", "end #9000; join_any $finish;").replace(
        "for (", "fork begin for ("
    ),
    "hints": bench(end='if (errors) $display("Only the first vector passed, it seems"); $finish;'),
    "quiet": bench(end='if (VERBOSE) $display("PASSED"); $finish;', items="parameter VERBOSE = 0;"),
    "idle-watcher": bench(items="initial begin wait (y === 4'bz); errors = 1; end"),
    "includes-design": '`include "inc.v"\n' + bench(),
    "by-position": bench()
    .replace("(.clk(clk), .a(a), .y(y))", "#(4) (clk, a, y)")
    .replace("dut #(4)", "#(4) dut"),
    "windows": b"\xef\xbb\xbf// caf\xe9\r\n" + bench().replace("\n", "\r\n").encode(),
    "utf-16": bench().encode("utf-16"),
    "no-nettype": "`timescale 1ps/1ps\n`default_nettype none\n" + bench(),
}


@pytest.mark.parametrize("style", STYLES)
def test_it_tells_right_from_wrong(judge, style):
    right = judge(RIGHT, STYLES[style])
    assert right.verdict == "verified", right.reason
    assert judge(WRONG, STYLES[style]).verdict == "failed"


def test_a_failure_gives_the_time_and_the_values(judge):
    mismatch = judge(WRONG, bench()).failure.mismatch
    assert (mismatch.time_ns, mismatch.signal, mismatch.expected, mismatch.actual) == (100, "y", "10", "0")
    assert mismatch.inputs["a"] == "4'h9"


@pytest.mark.parametrize("style", ["counts", "chosen-word"])
def test_a_summary_is_traced_to_the_first_error_that_it_counts(judge, style):
    mismatch = judge(WRONG, STYLES[style]).failure.mismatch
    assert (mismatch.time_ns, mismatch.inputs["a"], mismatch.actual) == (100, "4'h9", "4'h0")


def test_the_reason_gives_the_parameter_values_that_were_simulated(judge):
    assert (
        "W=4" in judge(RIGHT.replace("W = 4", "W = 8"), bench().replace("inc dut", "inc #(.W(4)) dut")).reason
    )
    assert judge(RIGHT.replace("W = 4", "W = 3"), bench(), param={"W": 4}).verdict == "verified"
    assert "has no parameter N (it has W)" in judge(RIGHT, bench(), param={"N": 4}).reason


@pytest.mark.parametrize("check", ["", "if (i == 15 && y !== 0) $error;", "if (i == 14 && y !== 15) $error;"])
def test_one_that_passes_a_stub_verifies_nothing(judge, check):
    result = judge(RIGHT, bench(check))
    assert result.verdict == "unverified"
    assert "also passes with every output held" in result.reason


def test_a_pass_that_is_withheld_verifies_nothing(judge):
    testbench = bench(COUNT + "if (i < 2 && errors) $error;", 'if (!errors) $display("ALL PASSED"); $finish;')
    assert judge(RIGHT, testbench).verdict == "verified"
    assert "never printed its closing 'ALL PASSED'" in judge(WRONG, testbench).reason


def test_array_ports(judge):
    design = "module swap (input [3:0] a [2], output [3:0] y [2]); assign y[0] = a[1], y[1] = a[0]; endmodule"
    testbench = """module tb; logic [3:0] a [2]; wire [3:0] y [2]; swap dut (a, y);
    initial begin a[0] = 1; a[1] = 2; #1 if (%s) $error; end endmodule"""
    assert judge(design, testbench % "y[0] !== 2 || y[1] !== 1").verdict == "verified"
    assert "also passes" in judge(design, testbench % "0").reason


def test_a_data_files_name_may_be_put_together(judge):
    items = 'parameter DIR = "vec"; reg [3:0] rom [0:15]; initial $readmemh({DIR, "/rom.hex"}, rom);'
    beside = {"vec/rom.hex": " ".join(f"{(i + 1) % 16:x}" for i in range(16))}
    assert judge(RIGHT, bench("if (y !== rom[i]) $error;", items=items), beside=beside).verdict == "verified"


def test_a_constant_needs_only_the_other_constant_rejected(judge):
    testbench = "module tb; wire y; low dut (y); initial #1 if (y !== 0) $error; endmodule"
    assert judge("module low (output y); assign y = 0; endmodule", testbench).verdict == "verified"


@pytest.mark.parametrize("body", ["", "y[2:0] <= next;", "y <= 'x;", "y <= a == 9 ? 'x : next;"])
def test_x_and_z_do_not_slip_through_a_loose_comparison(judge, body):
    design = RIGHT.replace("y <= next;", body or ";")
    assert judge(design, bench("if (y != want) $error;")).verdict == "unverified"


@pytest.mark.parametrize(("ports", "connections"), [("", ".*"), (", input odd", "clk, a, y, odd")])
def test_nor_does_an_output_that_the_design_lacks(judge, ports, connections):
    testbench = bench("if (y != want || odd != a[0]) $error;").replace(
        "inc dut (.clk(clk), .a(a), .y(y));", f"wire odd; inc dut ({connections});"
    )
    right = RIGHT.replace("y);", "y, output odd); assign odd = a[0];")
    assert judge(right, testbench).verdict == "verified"
    assert "x or z on odd" in judge(RIGHT.replace("y);", f"y{ports});"), testbench).reason


def test_an_x_where_nothing_looks_is_harmless(judge):
    design = RIGHT.replace("y <= next;", "y <= a == 9 ? 'x : next;")
    assert judge(design, bench("if (i != 9 && y != want) $error;")).verdict == "verified"


def test_what_a_design_prints_is_no_evidence(judge):
    noisy = 'initial begin $display("FAIL"); $error("e"); assert (0); $display("ALL GOOD"); end endmodule'
    assert judge(RIGHT.replace("endmodule", noisy), bench()).verdict == "verified"
    testbench = bench(COUNT, 'if (!errors) $display("ALL GOOD"); $finish;')
    assert judge(WRONG.replace("endmodule", noisy), testbench, pass_pattern="ALL GOOD").verdict == "failed"


def test_patterns_replace_the_usual_words(judge):
    testbench = bench('if (y !== want) $display("oops");', '$display("ERROR: none"); $finish;')
    assert judge(RIGHT, testbench, fail_pattern="^oops").verdict == "verified"
    assert judge(WRONG, testbench, fail_pattern="^oops").verdict == "failed"


def test_helpers_and_data_are_found_beside_it(judge):
    testbench = '`include "inc/defs.vh"\n' + bench(
        "if (y !== gold || y !== rom[i] || `LAST != pkg::LAST) $error;",
        items="wire [3:0] gold; model m (a, gold);"
        'reg [3:0] rom [0:15]; initial $readmemh("../my project/rom.hex", rom);',
    )
    beside = {
        "inc/defs.vh": b"\xef\xbb\xbf`define LAST 15 // \xe9\r\n",
        "golden.v": "module model (input [3:0] a, output [3:0] y); assign y = a + 1; endmodule",
        "types.sv": "package pkg; localparam LAST = 15; endpackage",
        "rom.hex": "\n".join(f"{(i + 1) % 16:x}" for i in range(16)),
    }
    assert judge(RIGHT, testbench, beside=beside).verdict == "verified"
    assert judge(WRONG, testbench, beside=beside).verdict == "failed"


def test_a_design_cannot_stand_in_for_the_testbenchs_model(judge):
    model = "module model (input [3:0] a, output [3:0] y); assign y = %s; endmodule\n"
    testbench = model % "a + 1" + bench(
        "if (y !== gold) $error;", items="wire [3:0] gold; model m (a, gold);"
    )
    design = model % "a" + RIGHT.replace(
        "wire [W-1:0] next = a + 1;", "wire [3:0] next; model own (a, next);"
    )
    assert judge(design, testbench, top="inc").verdict == "failed"
    assert judge(design.replace("y = a;", "y = a + 1;"), testbench).verdict == "verified"


BROKEN = {
    "tb.sv:9": bench("if (y !== want) $error"),
    "undeclared identifier 'wnat'": bench("if (y !== wnat) $error;"),
    "$eror() is not defined": bench("if (y !== want) $eror;"),
    "no way to end": bench(end=""),
    "has no way to end": bench('if (y !== want) begin $display("FAIL"); $finish; end', ""),
    "needs model": bench(items="model m ();"),
    "gone.vh was not found": '`include "gone.vh"\n' + bench(),
    "gone.hex was not found": bench(items='reg [3:0] rom [0:1]; initial $readmemh("gone.hex", rom);'),
    "Icarus cannot compile": bench(items="assert property (@(posedge clk) a |=> y);"),
    "does not instantiate": "module tb; initial $finish; endmodule",
    "is empty": "\n",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_testbench_is_an_error_whatever_the_design(judge, cause):
    result = judge(RIGHT, BROKEN[cause])
    assert result.verdict == "error"
    assert cause in result.reason
    assert judge(RIGHT.replace("a + 1", "b"), BROKEN[cause]).verdict == "error"


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (RIGHT.replace("endmodule", ""), "inc.v:"),
        (RIGHT.replace("clk", "clock"), "port 'clk' does not exist"),
        (RIGHT.replace("module inc", "module incr"), "there is no module inc"),
        (RIGHT.replace("y <= next;", "begin y <= next; while (a == 3) ; end"), "hangs"),
    ],
)
def test_a_broken_design_is_not_blamed_on_the_testbench(judge, design, cause):
    result = judge(design, bench(), timeout=3)
    assert result.verdict == "failed"
    assert cause in result.reason


def test_a_stub_that_hangs_it_counts_as_rejected(judge):
    assert judge(RIGHT, bench("wait (y === want);")).verdict == "verified"


def test_cocotb(judge):
    testbench = COCOTB.replace("(a + 1) % 16", "model(a)") + "from golden import model\n"
    beside = {"golden.py": "def model(a): return (a + 1) % 16"}
    assert judge(RIGHT, testbench, "test_inc.py", beside).verdict == "verified"
    wrong = judge(WRONG, testbench, "test_inc.py", beside)
    assert wrong.verdict == "failed"
    assert "y is wrong for 9" in wrong.reason


def test_cocotb_can_reject_by_its_log(judge):
    testbench = COCOTB.replace(
        "assert dut.y.value == (a + 1) % 16, f", "if dut.y.value != (a + 1) % 16: dut._log.error(f"
    )
    assert judge(WRONG, testbench.rstrip() + ")", "test.py").verdict == "failed"


def test_cocotb_through_a_wrapper(judge, tmp_path):
    wrapper = tmp_path / "wrapper.v"
    wrapper.write_text("module tb; reg clk; reg [3:0] a; wire [3:0] y; inc u (clk, a, y); endmodule")
    (tmp_path / "test_inc.py").write_text(COCOTB)
    assert cassrtl.verify(RIGHT, testbench=[wrapper, tmp_path / "test_inc.py"]).verdict == "verified"


@pytest.mark.parametrize(
    ("testbench", "verdict", "cause"),
    [
        ("import no_such_module\n" + COCOTB, "error", "cannot be imported: ModuleNotFoundError"),
        (COCOTB + "def (", "error", "test_inc.py:14"),
        ("import cocotb\n", "error", "has no tests"),
        (COCOTB.replace("test()", "test(skip=True)"), "error", "has no tests"),
        (COCOTB.replace("range", "rnage"), "error", "NameError"),
        (COCOTB.replace("dut.y", "dut.q"), "failed", "has no signal q"),
        (COCOTB.replace("assert ", "_ = "), "unverified", "also passes"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_cocotb_faults_are_laid_on_the_right_file(judge, testbench, verdict, cause):
    result = judge(RIGHT, testbench, "test_inc.py")
    assert result.verdict == verdict
    assert cause in result.reason


def test_every_testbench_must_pass(tmp_path):
    paths = [tmp_path / "a.sv", tmp_path / "b.sv"]
    paths[0].write_text(bench().replace("i < 16", "i < 8"))
    paths[1].write_text(bench())
    assert cassrtl.verify(WRONG, testbench=paths[0]).verdict == "verified"
    assert cassrtl.verify(WRONG, testbench=paths).verdict == "failed"


def test_the_design_and_its_testbench_may_share_a_file(tmp_path):
    both = Path(tmp_path, "both.v")
    both.write_text(RIGHT + bench())
    assert cassrtl.verify(both, testbench=both).verdict == "verified"
