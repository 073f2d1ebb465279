"""Tiny data sets in the official layouts. Problem n adds n to a nibble."""

import json
import re

import pytest

from cass_bench.methods import Method
from cass_bench.runner import run
from cass_bench.verilogeval import VerilogEval
from cass_bench.worker import Plan

HEADER = "module {top} (\n  input [3:0] a,\n  output [3:0] y\n);\n"
BODY = "  assign y = a + 4'd{n};\nendmodule\n"
GOLDEN = (
    HEADER
    + "  wire [3:0] secret_of_the_reference = a + 4'd{n};\n  assign y = secret_of_the_reference;\nendmodule\n"
)
TEST = """`timescale 1 ps/1 ps
module tb;
  reg [3:0] a;
  wire [3:0] y, expected;
  int secret_of_the_testbench = 0, samples = 0;
  {golden} good (.a, .y(expected));
  {top} dut (.a, .y);
  initial begin
    for (int i = 0; i < 16; i++) begin
      a = i;
      #5 samples++;
      if (y !== expected) secret_of_the_testbench++;
    end
    $finish;
  end
  final $display("Mismatches: %0d in %0d samples", secret_of_the_testbench, samples);
endmodule
"""


def adder(n, top="TopModule"):
    return (HEADER + BODY).format(top=top, n=n)


def write_verilogeval(root, count):
    v2, completing = root / "dataset_spec-to-rtl", root / "dataset_code-complete-iccad2023"
    for folder in (v2, completing, root / "data", root / "descriptions"):
        folder.mkdir(parents=True)
    header, rows, descriptions = HEADER.format(top="TopModule"), [], []
    for n in range(1, count + 1):
        name, words = f"Prob{n:03}_add", f"Drive y with a plus {n}."
        for folder in (v2, completing):
            (folder / f"{name}_ref.sv").write_text(GOLDEN.format(top="RefModule", n=n))
            (folder / f"{name}_test.sv").write_text(TEST.format(golden="RefModule", top="TopModule"))
        (v2 / f"{name}_prompt.txt").write_text(f"\n{words}\n\n{header}\n")
        (completing / f"{name}_prompt.txt").write_text(f"\n{words}\n\n{header}\n")
        (completing / f"{name}_ifc.txt").write_text(header)
        test = TEST.format(golden="reference_module", top="top_module") + adder(n, "reference_module")
        prompt, solution = HEADER.format(top="top_module"), BODY.format(n=n)
        rows.append({"task_id": f"add{n}", "prompt": prompt, "canonical_solution": solution, "test": test})
        descriptions.append({"task_id": f"add{n}", "detail_description": words})
    for kind in ("Human", "Machine"):
        for path, lines in (
            (f"data/VerilogEval_{kind}", rows),
            (f"descriptions/VerilogDescription_{kind}", descriptions),
        ):
            (root / f"{path}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return root


@pytest.fixture(scope="session")
def design():
    """The right design for problem n."""
    return adder


@pytest.fixture(scope="session")
def verilogeval_data(tmp_path_factory):
    return write_verilogeval(tmp_path_factory.mktemp("verilog-eval"), 6)


@pytest.fixture(scope="session")
def tiny(verilogeval_data):
    return VerilogEval(verilogeval_data)


@pytest.fixture(scope="session")
def solver():
    """A script that is right on the numbered problems, and wrong on the rest."""

    def make(*right):
        def answer(prompt):
            n = int(re.findall(r"Drive y with a plus (\d+)", prompt)[-1])
            code = adder(n if n in right else 0)
            if "[BEGIN]" in prompt:
                return f"[BEGIN]\n{code}[DONE]"
            # The agent may have begun the answer for the model.
            begun = prompt.rstrip().endswith(");") and prompt.count("```") % 2
            return (code.partition(");\n")[2] if begun else code) + "```"

        return answer

    return make


@pytest.fixture
def bench(tiny, settings, tmp_path):
    """Runs methods on the tiny set, in one folder."""

    def go(generator, *methods, folder=tmp_path / "run", **options):
        plan = Plan(tiny, methods or [Method("base")], settings, lambda: generator)
        return run(plan, folder, **{"model": {"model": "scripted"}} | options)

    return go
