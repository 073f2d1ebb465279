import os
import re
import subprocess
import sys
import zlib
from collections import Counter
from pathlib import Path

import pytest

from cass_agent.library import Examiner, Template, templates
from cass_agent.library.statements import Reader, lines
from cass_verify.design import Design
from cass_verify.preprocess import File, preprocess
from cass_verify.spec import interface_faults, read_spec

NAMED = {template.name: template for template in templates()}
SEEDS = range(8)


@pytest.fixture(scope="module")
def drawn():
    return {name: [template.draw(seed) for seed in SEEDS] for name, template in NAMED.items()}


def logic_lines(exercise):
    return len(exercise.designs[0].removeprefix(exercise.header).strip().splitlines()) - 1


@pytest.mark.parametrize("name", NAMED)
def test_the_two_designs_simulate_alike(name, settings):
    exercise = NAMED[name].draw(0)
    result = Examiner(exercise, settings).judge(exercise.designs[1])
    assert result.verdict == "unverified", result.reason
    assert result.checks[-1].data["unknown"] == []


def test_every_task_is_whole(drawn):
    for exercise in (exercise for exercises in drawn.values() for exercise in exercises):
        assert exercise.designs[0] != exercise.designs[1], exercise.id
        for design in exercise.designs:
            assert design.startswith(exercise.header) and design.endswith("endmodule\n"), exercise.id
            assert "//" not in design, exercise.id
        ports = re.findall(r"^  (?:input|output) logic.* (\w+),?$", exercise.header, re.M)
        assert ports and len(set(ports)) == len(ports), exercise.id
        assert {exercise.top, *ports} <= set(re.findall(r"\w+", exercise.spec)), exercise.id
        leftover = re.search(r"[«¦»]|\$\{|\{%|RULES|HEADER|`[-+=]", exercise.spec + "".join(exercise.designs))
        assert not leftover, exercise.id


def test_the_ports_that_are_read_from_a_spec_are_its_designs(drawn, settings):
    for exercise in (exercise for exercises in drawn.values() for exercise in exercises[:3]):
        design = Design(preprocess([File(Path("a.sv"), exercise.designs[0])], settings), exercise.top)
        assert interface_faults(read_spec(exercise.spec), design, {}) == [], exercise.id


def test_a_choice_in_a_design_is_told_in_its_spec():
    def labels(template, *keys):
        return {label for key in keys for label in re.findall(r"«(\w+):", template.fields.get(key, ""))}

    for template in templates():
        # The frame states reset values by itself, unless the template has its own words for them.
        code = template.fields["a"]
        code = code if "reset" in template.fields else re.sub(r"ff\(.*?\)", "", code)
        assert set(re.findall(r"«(\w+):", code)) <= labels(template, "spec", "rules", "reset"), template.name


def test_seeds_vary_the_task(drawn):
    for name, exercises in drawn.items():
        assert len({exercise.spec for exercise in exercises}) == len(SEEDS), name
        assert len({exercise.designs[0] for exercise in exercises}) > len(SEEDS) // 2, name


def test_resets_are_of_every_kind_and_as_the_spec_says():
    kinds = set()
    for seed in range(60):
        exercise = NAMED["reset_stage"].draw(seed)
        asynchronous, low = " or " in exercise.designs[0], "if (!" in exercise.designs[0]
        kinds.add((asynchronous, low))
        assert asynchronous == bool(re.search("asynchronous|without waiting", exercise.spec))
        assert low == bool(re.search(r"\blow\b|\bis 0\b", exercise.spec))
        assert ("@(negedge" in exercise.designs[0]) == bool(re.search("falling|negative", exercise.spec))
    assert len(kinds) == 4


def test_another_process_draws_the_same(drawn):
    code = (
        "import zlib; from cass_agent.library import templates;"
        "print(zlib.crc32(repr([t.draw(1) for t in templates()]).encode()))"
    )
    env = os.environ | {"PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert int(output) == zlib.crc32(repr([exercises[1] for exercises in drawn.values()]).encode())


def test_counts_and_shares(drawn):
    assert len(NAMED) == len(templates()) >= 300
    families = Counter(template.family for template in templates())
    assert set(families) == {"control", "memory", "combinational", "arithmetic"}
    assert min(families.values()) >= 60
    assert sum(template.ticket for template in templates()) >= len(NAMED) / 2
    sizes = [logic_lines(exercise) for exercises in drawn.values() for exercise in exercises]
    for low, high, share in ((1, 6, 0.35), (7, 20, 0.45), (21, 60, 0.2)):
        assert sum(low <= size <= high for size in sizes) / len(sizes) == pytest.approx(share, abs=0.05)
    assert max(sizes) <= 60


def test_splits(drawn):
    train, validation, kept_out = map(templates, ("train", "validation", "kept-out"))
    assert len(train) + len(validation) + len(kept_out) == len(NAMED)
    assert 0.12 < len(validation) / (len(train) + len(validation)) < 0.2
    assert {template.family for template in validation} == {template.family for template in train}
    sizes = [logic_lines(drawn[template.name][0]) for template in validation]
    assert min(sizes) <= 6 and max(sizes) > 20

    groups = Counter(template.group for template in kept_out)
    assert set(groups) == {"links", "coding"} and min(groups.values()) >= 15
    assert sum(logic_lines(drawn[template.name][0]) < 20 for template in kept_out) > 0.8 * len(kept_out)
    for group in groups:
        assert len({e.spec for t in kept_out if t.group == group for e in drawn[t.name]}) >= 100
    for template in (*train, *validation):
        assert template.group not in groups
        kind = re.search(r"\b(serial|parity|crc|checksum|gray|hamming)", template.fields["spec"], re.I)
        assert not kind, template.name


@pytest.mark.parametrize("name", ["command_counter", "large_karnaugh", "moore_by_table", "counted_fifo"])
def test_wrong_designs_fail_in_simulation(name, settings):
    exercise = NAMED[name].draw(3)
    examiner = Examiner(exercise, settings)
    wrong = examiner.wrong(4)
    assert len(set(wrong)) == 4
    for code in wrong:
        assert code.startswith(exercise.header) and code.endswith("endmodule\n")
        assert examiner.judge(code).failure.mismatch
        assert len(set(code.splitlines()) - set(exercise.designs[0].splitlines())) <= 1


def test_only_safe_and_right_code_passes(settings):
    exercise = NAMED["word_select"].draw(0)
    examiner, right = Examiner(exercise, settings), exercise.designs[0]
    assert examiner.passes(right)
    for code in (
        "",
        "I cannot do that.",
        exercise.header,
        f"{exercise.header}\nendmodule\n",
        right.replace(exercise.top, "other"),
        right.replace("endmodule", "initial #100000000 $finish;\nendmodule"),
        '`include "absent.svh"\n' + right,
    ):
        assert not examiner.passes(code), code


def test_layout_keeps_an_else_with_its_if():
    statement = Reader("if (a) begin if (b) x = 1; end else x = 2;").statement()
    assert lines(statement) == ["if (a) begin", "  if (b) x = 1;", "end else begin", "  x = 2;", "end"]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ("assign y = «a¦~a;", "a choice is not closed in '«a¦~a;'; add its »"),
        ("assign y = «k:a¦~a» «k:¦¦»;", "the choice k has both 2 and 3 options; make them agree"),
        ("assign y = a", "'assign y = a' lacks its ';'; add it"),
    ],
)
def test_a_faulty_template_says_what_to_fix(design, message):
    template = Template("t", "combinational", "g", "train", {"in": "a", "out": "y", "spec": "", "a": design})
    with pytest.raises(ValueError, match=re.escape(message)):
        template.draw(0)
