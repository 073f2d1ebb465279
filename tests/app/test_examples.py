"""Each example, by the command that the manual gives for it, with a scripted model."""

import re
import shlex
from pathlib import Path

import pytest

import cassrtl

ROOT = Path(__file__).parents[2]
COMMANDS = re.findall(
    r"^\./run generate (examples/.*) -o out$", (ROOT / "examples/README.md").read_text(), re.M
)
WITH_THE_MODEL = {"edits": 0, "without": ["tables", "mending"]}
# For each: a right body, and one edit that makes it wrong.
BODIES = {
    "counter": ("always @(posedge clk) count <= rst ? 0 : count + en;", "clk)", "clk, posedge rst)"),
    "edge_detect": (
        "logic was; always @(posedge clk, negedge rst_n) if (!rst_n) was <= 0; else was <= level;"
        "assign pulse = level & !was;",
        ", negedge rst_n",
        "",
    ),
    "decoder": ("assign sel = en << addr;", "en", "1"),
    "sat_add": ("wire [8:0] t = a + b; assign sum = t[8] ? 255 : t[7:0];", "255", "254"),
    "shift_reg": (
        "always @(posedge clk_i, negedge rst_ni)"
        "if (!rst_ni) data_o <= 0; else if (shift_i) data_o <= {data_o[6:0], bit_i};",
        "(shift_i)",
        "(1)",
    ),
    "max_pick": ("assign larger = x > y ? x : y; assign tie = x == y;", "x == y", "x == y && x != 4660"),
}


def test_every_example_is_in_the_manual():
    assert {command.split("/")[1] for command in COMMANDS} == {
        p.parent.name for p in ROOT.glob("examples/*/spec.md")
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_its_oracle_tells_right_from_wrong(command, scripted):
    spec, *words = shlex.split(command)
    oracles = {option[2:]: ROOT / path for option, path in zip(words[::2], words[1::2], strict=True)}
    right, old, new = BODIES[Path(spec).parent.name]
    answers = iter([right.replace(old, new), right])
    model = scripted(lambda _: f"\n{next(answers)}\nendmodule")
    result = cassrtl.generate(
        ROOT / spec, generator=model, candidates=1, rounds=2, **WITH_THE_MODEL, **oracles
    )
    assert (result.verdict, result.candidates) == ("verified", 2), result.reason
