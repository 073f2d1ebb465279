"""The manual's commands, and the package as a user installs it."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typer

from cass_verify.junit import junit
from cass_verify.verdict import Check, Result, Verdict
from cassrtl.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    return re.findall(
        r"^ *(?:\w+=\S+ )*(?:cassrtl|\./run) (?!test)(.*)", "".join(blocks).replace("\\\n", ""), re.M
    )


def cassrtl(words, folder, **env):
    command = [sys.executable, "-P", "-m", "cassrtl", *words]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_commands_parse_and_its_links_lead_somewhere(page):
    for line in commands(page):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if heading else []
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles
        ], heading


def test_the_tutorial(tmp_path, model, own_cache):
    """The tiny model writes no design that works, so `generate` only has to reach a verdict."""
    page = ROOT / "docs/tutorial.md"
    for name, text in re.findall(r"as `([\w.]+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).write_text(text)
    (tmp_path / "cassrtl.toml").write_text(f'model = "{model}"\nrounds = 1\ncandidates = 1')
    statuses = [cassrtl(shlex.split(line, comments=True), tmp_path).returncode for line in commands(page)]
    assert statuses == [0, 1, 0, 1]
    assert (tmp_path / "out/credits.sv").exists()
    failures = ElementTree.parse(tmp_path / "mine.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in failures] == ["testbench", "verdict"]

    mine = tmp_path / "mine.sv"
    mine.write_text(right := mine.read_text().replace("(spend)", "(spend && !empty)"))
    refused = cassrtl(["verify", "mine.sv", "--testbench", "tb.sv", "--junit", "mine.sv"], tmp_path)
    assert (refused.returncode, mine.read_text()) == (2, right)
    assert (
        cassrtl(["verify", "mine.sv", "--testbench", "tb.sv", "--junit", "mine.xml"], tmp_path).returncode
        == 0
    )
    assert ElementTree.parse(tmp_path / "mine.xml").find("testsuite").get("failures") == "0"


def test_junit_holds_any_text_and_only_verified_succeeds():
    check = Check("lint", "pass", "<&>\x1b\udcff", log="\0")
    suite = ElementTree.fromstring(junit(Result(Verdict.UNVERIFIED, "", checks=(check,))))[0]
    assert (suite.get("failures"), suite.findtext("testcase/system-out")) == ("1", "<&>??\n?")


def test_shell_completion(tmp_path):
    asked = cassrtl(
        [], tmp_path, _CASSRTL_COMPLETE="complete_bash", COMP_WORDS="cassrtl verify --ju", COMP_CWORD="2"
    )
    assert asked.stdout.split() == ["--junit"]


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(tmp_path, no_color, coloured):
    (tmp_path / "m.sv").write_text("module m (output y); assign y = 0; endmodule")
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "cassrtl", "verify", tmp_path / "m.sv"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(ours, 4096)) == coloured
    os.close(ours)
    os.close(theirs)


def test_the_wheel_holds_all_that_the_checkout_does(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    for package in ROOT.glob("*/cass*/__init__.py"):
        files = (
            path for path in package.parent.rglob("*") if path.is_file() and path.parent.name != "__pycache__"
        )
        assert all((site / path.relative_to(package.parents[1])).exists() for path in files)
    listed = json.loads(cassrtl(["profile", "list", "--json"], tmp_path, PYTHONPATH=str(site)).stdout)
    [active] = [profile for profile in listed["profiles"] if profile["id"] == listed["active"]]
    assert Path(active["file"]).is_relative_to(site)
    done = cassrtl(["generate", site / "cassrtl/examples/decoder/spec.md"], tmp_path, PYTHONPATH=str(site))
    assert done.stdout.startswith("verified: ")
