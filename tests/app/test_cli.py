import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COUNTER = ROOT / "examples" / "counter"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DESIGN = """module counter (input clk, rst, en, output logic [7:0] count);
  always @(posedge clk) count <= rst ? 0 : count + en;
endmodule
"""


@pytest.fixture
def cli(tmp_path):
    (tmp_path / "right.sv").write_text(DESIGN)
    (tmp_path / "wrong.sv").write_text(DESIGN.replace("+ en", "+ 1"))

    def run(*arguments, stdin="", env=None, flags=()):
        command = [sys.executable, *flags, "-m", "cassrtl", *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, input=stdin, env=os.environ | (env or {}), capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        (["right.sv", "--testbench", COUNTER / "tb.sv", "--spec", COUNTER / "spec.md"], "verified", 0),
        (["wrong.sv", "--reference", "right.sv"], "failed", 1),
        (["gone.sv"], "error", 2),
        (["right.sv", "--no-such-option"], "error", 2),
        (["right.sv"], "unverified", 3),
    ],
)
def test_verdicts_and_exit_codes(cli, arguments, verdict, status):
    done = cli("verify", *arguments, "--json")
    assert (json.loads(done.stdout)["verdict"], done.returncode) == (verdict, status)
    plain = cli("verify", *arguments)
    assert plain.returncode == status
    assert (plain.stdout or plain.stderr).startswith(f"{verdict}: ")
    assert plain.stderr.count("\n") == (verdict == "error")


def test_verify_imports_no_torch(cli):
    done = cli("verify", "right.sv", "--testbench", COUNTER / "tb.sv", flags=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pyslang" in imported
    assert not imported & {"torch", "transformers", "langgraph"}


def test_mutants(cli):
    done = cli("verify", "right.sv", "--testbench", COUNTER / "tb.sv", "--mutants", 5, "--json")
    assert "5" in json.loads(done.stdout)["checks"][-1]["detail"]


def test_a_real_model_goes_through_every_layer(cli, tmp_path):
    arguments = ["--model", SMALL_MODEL, "--candidates", 2, "--rounds", 2, "--max-tokens", 2000, "--json"]
    done = cli(
        "generate",
        "-",
        "--testbench",
        COUNTER / "tb.sv",
        "-o",
        "out",
        *arguments,
        stdin=(COUNTER / "spec.md").read_text(),
    )
    result = json.loads(done.stdout)
    assert done.returncode == {"verified": 0, "failed": 1}[result["verdict"]]
    assert (result["model"], result["profile"], result["design"]) == (SMALL_MODEL, None, "out/counter.sv")
    assert 0 < result["tokens"] <= 2000
    assert "tokens/s" in done.stderr
    again = cli("verify", "out/counter.sv", "--testbench", COUNTER / "tb.sv")
    assert (again.returncode == 0) == (done.returncode == 0)
    [listed] = json.loads(cli("runs", "list", "--json").stdout)["runs"]
    assert (listed["id"], listed["state"], listed["verdict"]) == (result["run"], "done", result["verdict"])
    shown = json.loads(cli("runs", "show", result["run"], "--json").stdout)
    assert sum(candidate["tokens"] for candidate in shown["candidates"]) == result["tokens"]


def test_with_no_network_and_no_tools_it_says_what_to_do(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {"CASSRTL_CACHE": str(tmp_path / "cache"), "HTTPS_PROXY": proxy, "https_proxy": proxy}
        done = cli("verify", "right.sv", "--json", env=env)
    assert done.returncode == 2
    assert "connect to the network once, or name your own with --icarus" in json.loads(done.stdout)["reason"]


def test_doctor(cli, settings, tmp_path):
    own = settings.toolchain.iverilog()
    done = cli(
        "doctor",
        "--json",
        "--icarus",
        own,
        "--model",
        "no/such",
        env={"CASSRTL_CACHE": str(tmp_path / "cache")},
    )
    found = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert "version 12" in found["icarus"]["detail"]
    assert [found[name]["ok"] for name in ("icarus", "yosys", "model")] == [True, False, False]
    assert "doctor --fetch" in found["model"]["detail"]


def test_a_model_that_does_not_fit_gets_one_line(cli):
    done = cli("generate", COUNTER / "spec.md", "--model", SMALL_MODEL, "--memory-gb", 0.1)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].endswith("raise the budget, or use a smaller model")
    assert "Traceback" not in done.stderr
