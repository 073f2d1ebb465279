"""`cassrtl bench speed`: what it reports, and never how fast."""

import json
import os
import subprocess
import sys

import pytest

from cass_bench.speed import Workload, compare, speed_tables
from cass_bench.speed.workload import best
from cass_verify.verdict import CannotJudge

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# llama.cpp's source folder, where llama-cpp-python is installed too.
LLAMA = os.environ.get("CASSRTL_TEST_LLAMA_CPP")


def test_every_contender_is_timed_on_every_row():
    options = ["--model", MODEL, "--prompt-tokens", "16", "--batch", "32", "--json"]
    options += ["--llama-cpp", LLAMA] if LLAMA else []
    command = [sys.executable, "-m", "cassrtl", "bench", "speed", *options]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    others = {"transformers", "matmul limit", *(["llama.cpp Q8_0", "llama.cpp Q4_0"] if LLAMA else [])}
    assert [(row["prompt_tokens"], row["batch"]) for row in report["rows"]] == [(16, None), (16, 32)]
    for row in report["rows"]:
        rates = row["tokens_per_second"]
        assert row["ratios"] == {name: rates["cassrtl"] / rates[name] for name in others}
    assert list(report["untimed"]) == ([] if LLAMA else ["llama.cpp"])
    del report["rows"][1]["tokens_per_second"]["transformers"]
    assert speed_tables(report)[0].rows[1][:4:3] == ["16", "does not fit"]


def test_a_peer_gets_its_best_setting_for_each_figure():
    assert best([{(8, 0): 3, (8, 1): 9}, {(8, 0): 5, (8, 1): 2}]) == {(8, 0): 5, (8, 1): 9}


def test_a_wrong_source_folder_is_refused_before_anything_is_timed(tmp_path):
    with pytest.raises(CannotJudge, match=r"has no convert_hf_to_gguf\.py; give --llama-cpp"):
        compare(None, Workload(), tmp_path, tmp_path)
