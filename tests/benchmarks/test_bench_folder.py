import pytest

from cass_bench.folder import Folder
from cass_bench.methods import Method
from cass_bench.runner import run
from cass_bench.solutions import read_solutions
from cass_bench.worker import Plan
from cass_verify.verdict import CannotJudge

TESTBENCH = """module tb;
  reg [3:0] a; wire [3:0] y;
  add dut (.a(a), .y(y));
  initial begin
    for (int i = 0; i < 16; i++) begin a = i; #1 if (y !== 4'(i + 1)) $fatal(1, "wrong sum"); end
    $finish;
  end
endmodule
"""
COCOTB = """import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def adds(dut):
    for a in range(16):
        dut.a.value = a
        await Timer(1, "ns")
        assert dut.y.value == (a + 1) % 16
"""


@pytest.fixture(scope="module")
def tasks(tmp_path_factory, design):
    root = tmp_path_factory.mktemp("our tasks")
    oracles = {
        "both": {"tb.sv": TESTBENCH, "ref.v": design(2, "add"), "notes.txt": "ignored"},
        "cocotb": {"test_add.py": COCOTB},
        "none": {},
        "reference": {"ref.sv": design(1, "add")},
        "toothless": {"tb.v": "module tb; wire [3:0] y; add dut (4'd0, y); initial #1 $finish; endmodule"},
    }
    for name, files in oracles.items():
        (root / name).mkdir()
        for file, text in (files | {"spec.md": "Write `add`. Drive y with a plus 1."}).items():
            (root / name / file).write_text(text)
    (root / "not a task").mkdir()
    return Folder(root)


def test_each_kind_of_oracle_judges_and_only_verified_passes(tasks, design, settings, scripted, tmp_path):
    answers = {problem.id: [f"```\n{design(1, 'add')}```", design(2, "add")] for problem in tasks.problems}
    report = run(Plan(tasks, [Method("solutions", answers=answers)], settings), tmp_path)
    scored = report["methods"]["solutions"]
    assert scored["results"] == {
        "both": [True, False],
        "cocotb": [True, False],
        "none": [False, False],
        "reference": [True, False],
        "toothless": [False, False],
    }
    assert scored["failures"] == {"wrong": 3, "cannot-run": 2, "unverified": 2}
    assert {name: c["kind"] for name, c in report["caveats"].items()} == {
        "both": "flawed",
        "none": "cannot-run",
    }


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        ("I cannot.", "compile"),
        ("module add (input [3:0] a, output [3:0] y); assign y = ; endmodule", "compile"),
        ("module add (input [3:0] a, output [3:0] y); assign y = a; initial $finish; endmodule", "unsafe"),
        ("module sum (input [3:0] a, output [3:0] y); assign y = a + 1; endmodule", "interface"),
        (f"module add (input [3:0] a, output [3:0] y); assign y = a + 1; endmodule\n{TESTBENCH}", ""),
    ],
)
def test_failures_are_classed(tasks, settings, answer, failure):
    assert tasks.score(tasks.problems[0], answer, settings).failure == failure


def test_the_shipped_suite_is_whole_and_its_references_pass(settings, tmp_path):
    suite = Folder()
    references = read_solutions("reference", suite)
    assert (suite.variant, len(suite.problems), len(references)) == ("working-specs", 80, 80)
    report = run(Plan(suite, [Method("solutions", answers=references)], settings), tmp_path, ["[04]1_*"])
    assert (report["methods"]["solutions"]["solved"], report["caveats"]) == (2, {})


def test_a_folder_without_tasks_says_how_to_lay_one_out(tmp_path):
    with pytest.raises(CannotJudge, match=r"holds no tasks; give each a sub-folder with a spec\.md"):
        Folder(tmp_path)
