"""How well specs are read: ports against the references, and tables by running them on the references.

    python measure/spec_reading.py DATA [--details]

DATA holds `verilog-eval/` and `cvdp/cid003_spec_to_rtl.jsonl`. `--details` names the odd-half specs that
fall short. The even half is held out: only its totals are ever printed.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

import cass_bench
from cass_verify.design import Design, roots
from cass_verify.preprocess import File, preprocess
from cass_verify.settings import Settings
from cass_verify.spec import Spec, interface_faults, read_spec, spec_oracles
from cass_verify.toolchain import Toolchain
from cass_verify.verdict import CannotJudge

COLUMNS = ("specs", "all ports", "complete", "misread", "tables", "verify", "disagree", "refused")


@dataclass(frozen=True)
class Case:
    number: int
    name: str
    spec: str
    reference: str = ""
    harness: str = ""
    """Where there is no reference: a cocotb test, whose `dut.<name>` shows which names exist."""


def verilogeval(folder: Path) -> Iterator[Case]:
    for prompt in sorted(folder.glob("Prob*_prompt.txt")):
        name = prompt.name.removesuffix("_prompt.txt")
        yield Case(int(name[4:7]), name, prompt.read_text(), (folder / f"{name}_ref.sv").read_text())


def working_specs() -> Iterator[Case]:
    for spec in sorted(Path(cass_bench.__file__).parent.glob("working_specs/*/spec.md")):
        name = spec.parent.name
        yield Case(int(name.split("_")[0]), name, spec.read_text(), spec.with_name("ref.sv").read_text())


def cvdp(path: Path) -> Iterator[Case]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        problem = json.loads(line)
        files = problem["harness"].get("files", problem["harness"])
        harness = "\n".join(text for name, text in files.items() if re.search(r"test\w*\.py$", name))
        yield Case(number, problem["id"], problem["input"]["prompt"], harness=re.sub(r"#.*", "", harness))


def against_reference(spec: Spec, case: Case, settings: Settings, simulate: bool) -> dict[str, object]:
    sources = preprocess([File(Path("ref.sv"), case.reference)], settings)
    design = Design(sources, roots(sources)[0])
    read = {port.name for port in spec.interface.ports}
    checks = [oracle.check(design) for oracle in spec_oracles(spec, settings) if simulate]
    return {
        "all ports": read == {port.name for port in design.interface.ports},
        "misread": interface_faults(spec, design, {}),
        "tables": any(check.status != "skip" for check in checks),
        "verify": any(check.vouches for check in checks),
        "disagree": [check.detail for check in checks if check.status == "fail"],
    }


def against_harness(spec: Spec, case: Case) -> dict[str, object]:
    """A harness shows no directions or widths, but what it drives must be an input."""
    read = {port.name for port in spec.interface.ports}
    driven = set(re.findall(r"\bdut\.(\w+)\.value *=(?!=)", case.harness))
    driven |= set(re.findall(r"Clock\(dut\.(\w+)", case.harness))
    wrong = driven & {port.name for port in spec.interface.outputs}
    return {
        "all ports": bool(spec.interface.outputs) and driven <= read,
        "misread": sorted(wrong | (driven - read if spec.complete else set())),
        "tables": bool(spec.behaviours),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--details", action="store_true")
    parser.add_argument("--ports-only", action="store_true", help="simulate nothing")
    options = parser.parse_args()
    settings = Settings(Toolchain(platformdirs.user_cache_path("cassrtl")))
    sets = {
        "VerilogEval spec-to-rtl": verilogeval(options.data / "verilog-eval/dataset_spec-to-rtl"),
        "VerilogEval code-complete": verilogeval(
            options.data / "verilog-eval/dataset_code-complete-iccad2023"
        ),
        "CVDP": cvdp(options.data / "cvdp/cid003_spec_to_rtl.jsonl"),
        "working-specs": working_specs(),
    }
    print(f"| set | half | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 2)}")
    for title, cases in sets.items():
        totals: dict[str, Counter[str]] = {"odd": Counter(), "even": Counter()}
        for case in cases:
            try:
                spec = read_spec(case.spec)
                found = (
                    against_reference(spec, case, settings, not options.ports_only)
                    if case.reference
                    else against_harness(spec, case)
                )
                found["complete"] = spec.complete
            except CannotJudge as error:
                found = {"refused": str(error)}
            totals["odd" if case.number % 2 else "even"].update(
                ["specs", *(key for key in found if found[key])]
            )
            faults = {key: found[key] for key in ("misread", "disagree", "refused") if found.get(key)}
            if options.details and case.number % 2 and (faults or not found["all ports"]):
                print(f"{case.name}: {faults or 'not all ports were read'}")
        for half, counts in totals.items():
            print(f"| {title} | {half} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")


if __name__ == "__main__":
    main()
