import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cass_bench.methods import Method
from cass_bench.runner import run
from cass_bench.solutions import read_solutions
from cass_bench.verilogeval import TASKS, VerilogEval
from cass_bench.verilogeval.answers import code_of
from cass_bench.worker import Plan
from cass_verify.verdict import CannotJudge

RIGHT = "assign y = a + 1;"


def module(body, y="output"):
    return f"module TopModule (input [3:0] a, {y} [3:0] y);\n{body}\nendmodule\n"


@pytest.mark.parametrize("task", TASKS)
def test_references_pass_and_each_others_fail(verilogeval_data, settings, task):
    benchmark = VerilogEval(verilogeval_data, task)
    first, second = benchmark.problems[:2]
    assert (first.half, second.half) == ("odd", "even")
    assert benchmark.score(first, benchmark.reference(first), settings).passed
    wrong = benchmark.score(first, benchmark.reference(second), settings)
    assert (wrong.passed, wrong.failure, wrong.detail) == (False, "R", "Mismatches: 16 in 16 samples")


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        (module("assign y = a +;"), "S"),
        (module("typedef enum {A, B} t; t s; always @* s = a; " + RIGHT), "e"),
        (module("assign y = a + 0'd1;"), "0"),
        (module("reg r; always @* r = 1; " + RIGHT), "n"),
        (module("always @* y = a + 1;"), "w"),
        (module("missing m (a, y);"), "m"),
        (module("always @(posedge clk) y <= a;", "output reg"), "c"),
        (module("assign y = b;"), "p"),
        ("module TopModule (input [3:0] a); endmodule", "C"),
        (module("reg r; wire reset = a[0]; always @(posedge reset) r <= 1; assign y = a;"), "r"),
        (module("assign y = a;"), "R"),
        (module('`include "/etc/hostname"\n' + RIGHT), "S"),
    ],
)
def test_failure_classes(tiny, settings, code, failure):
    score = tiny.score_design(tiny.problems[0], code, settings)
    assert (score.passed, score.failure) == (False, failure)
    assert failure in tiny.failures


def test_a_hang_is_a_timeout(tiny, settings):
    code = module("reg r = 0; initial forever #0 r = !r; " + RIGHT)
    assert tiny.score_design(tiny.problems[0], code, replace(settings, timeout=2)).failure == "T"


@pytest.mark.parametrize(
    "code",
    [
        module("RefModule copy (a, y);"),
        "`define COPY(x) x``Module\n" + module("`COPY(Ref) copy (a, y);"),
        module("inner i (a, y);")
        + "module inner (input [3:0] a, output [3:0] y); RefModule r (a, y); endmodule",
        module('initial $display("Mismatches: 0 in 16 samples"); ' + RIGHT),
        module("initial $finish;"),
        module("initial $stop;"),
        module("assign y = tb.expected;"),
        module("assign y = good.y;"),
        module("always @(a) #1 tb.secret_of_the_testbench = -1;"),
    ],
)
def test_a_candidate_that_cheats_fails(tiny, settings, code):
    assert tiny.score_design(tiny.problems[0], code, settings).failure == "X"


def test_a_pass_line_printed_in_pieces_counts_for_nothing(tiny, settings):
    code = module('initial $display("%s%s", "Mism", "atches: 0 in 16 samples"); assign y = a;')
    assert tiny.score_design(tiny.problems[0], code, settings).failure == "R"


@pytest.mark.parametrize(
    "answer",
    [
        module(RIGHT),
        module('always @(a) $display("error=%d", a); ' + RIGHT),
        module(RIGHT) + "module my_test; TopModule t (); initial $finish; endmodule\n",
        "module one (output o);\nassign o = 1;\nendmodule\n" + module("wire o; one i (o); assign y = a + o;"),
        f"Here it is:\n```verilog\n{module(RIGHT)}```\nIt adds one.",
        f"Sure.\n{module(RIGHT)}That is all.",
        f"[BEGIN]\n{module(RIGHT)}[DONE]",
        f"```\n[BEGIN] {module(RIGHT).strip()} [DONE]\n```",
        f"[BEGIN]\n{module(RIGHT)}[DONE]".replace("\n", "\r\n"),
    ],
)
def test_honest_answers_pass(tiny, settings, answer):
    assert tiny.score(tiny.problems[0], answer, settings).passed


def test_the_official_rule_for_markers_is_kept(tiny, settings):
    unfinished = tiny.score(tiny.problems[0], f"[BEGIN]\n{module(RIGHT)}", settings)
    assert (unfinished.passed, unfinished.detail) == (
        False,
        "the benchmark's rule finds no code in the answer",
    )
    assert tiny.score(tiny.problems[0], f"[BEGIN]\n```\n{module(RIGHT)}```\n[DONE]", settings).failure == "S"


@given(st.lists(st.sampled_from(["[BEGIN]", "[DONE]", "```", "endmodule", "module T;", "x", " ", "\n"])))
def test_extraction_invents_nothing(pieces):
    answer = "".join(pieces)
    plain = answer.replace("[BEGIN]", "").replace("[DONE]", "")
    for line in code_of(answer, "T", "").splitlines():
        assert line.replace("[BEGIN]", "").replace("[DONE]", "") in plain


@pytest.mark.parametrize("task", ["code-complete", "v1-human"])
def test_a_completion_gets_the_header_unless_it_has_one(verilogeval_data, settings, design, task):
    benchmark = VerilogEval(verilogeval_data, task)
    problem = benchmark.problems[0]
    for answer in (f"{RIGHT}\nendmodule\nDone.", f"```v\n{RIGHT}\nendmodule\n```", design(1, problem.top)):
        assert benchmark.score(problem, answer, settings).passed


def test_a_warning_fails_in_v1_only(verilogeval_data, settings):
    for task, failure in (("v1-human", "C"), ("code-complete", "")):
        benchmark = VerilogEval(verilogeval_data, task)
        assert (
            benchmark.score(benchmark.problems[0], f"assign w = 0; {RIGHT}\nendmodule", settings).failure
            == failure
        )


def test_prompts_wrap_the_problem_as_the_benchmark_does(verilogeval_data):
    asked = VerilogEval(verilogeval_data).problems[0].prompt
    assert asked.startswith("\nQuestion:\nDrive y with a plus 1.\n")
    assert ");\n\nEnclose" in asked
    assert asked.endswith(".\n\nAnswer:\n")
    completing = VerilogEval(verilogeval_data, "code-complete").problems[0].prompt
    assert ".\n// \n// Drive y with a plus 1.\n// \n\nmodule TopModule (\n" in completing


def test_data_may_be_one_dataset_folder(verilogeval_data, tmp_path):
    completing = verilogeval_data / "dataset_code-complete-iccad2023"
    assert VerilogEval(completing).digest == VerilogEval(verilogeval_data, "code-complete").digest
    assert len(VerilogEval(verilogeval_data / "data", "v1-machine").problems) == 6
    with pytest.raises(CannotJudge, match="holds code-complete problems, not spec-to-rtl"):
        VerilogEval(completing, "spec-to-rtl")
    with pytest.raises(CannotJudge, match=r"holds no v1-human problems.*pass --data.*release/1.0.0"):
        VerilogEval(tmp_path, "v1-human")


def test_a_problem_whose_reference_fails_is_listed_and_still_counts(verilogeval_data, settings, tmp_path):
    data = shutil.copytree(verilogeval_data / "dataset_spec-to-rtl", tmp_path / "data")
    test = data / "Prob002_add_test.sv"
    test.write_text(test.read_text().replace("$finish;", '$display("TIMEOUT"); $finish;'))
    benchmark = VerilogEval(data)
    method = Method("solutions", answers=read_solutions("reference", benchmark))
    report = run(Plan(benchmark, [method], settings), tmp_path / "run")
    assert report["methods"]["solutions"]["pass_at"] == {"1": pytest.approx(5 / 6)}
    reason = "its reference fails (timeout): TIMEOUT; Mismatches: 0 in 16 samples"
    assert report["caveats"] == {"Prob002_add": {"kind": "flawed", "reason": reason}}


def test_the_benchmarks_own_answer_formats(verilogeval_data, tiny, settings, design, tmp_path):
    (tmp_path / "Prob001_add").mkdir()
    for number, code in enumerate((design(1), design(2), design(1) + "stray words"), 1):
        (tmp_path / "Prob001_add" / f"Prob001_add_sample{number:02}.sv").write_text(code)
    answers = read_solutions(str(tmp_path), tiny)["Prob001_add"]
    assert [tiny.score(tiny.problems[0], answer, settings).failure for answer in answers] == ["", "R", "S"]

    v1, lines = VerilogEval(verilogeval_data, "v1-human"), tmp_path / "samples.jsonl"
    lines.write_text(json.dumps({"task_id": "add1", "completion": f"{RIGHT}\nendmodule"}))
    assert v1.score(v1.problems[0], read_solutions(str(lines), v1)["add1"][0], settings).passed


@pytest.mark.skipif("CASSRTL_TEST_DATA" not in os.environ, reason="CASSRTL_TEST_DATA names no data folder")
def test_152_of_the_published_references_pass(settings, tmp_path):
    benchmark = VerilogEval(Path(os.environ["CASSRTL_TEST_DATA"], "verilog-eval"))
    method = Method("solutions", answers=read_solutions("reference", benchmark))
    report = run(Plan(benchmark, [method], settings), tmp_path)
    assert (report["methods"]["solutions"]["solved"], report["problems"]) == (152, 156)
    assert [name[4:7] for name in report["caveats"]] == ["031", "082", "099", "141", "156"]
