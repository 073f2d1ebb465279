"""Running a candidate against a VerilogEval testbench: the official flags, pass rule and classes."""

import re
from pathlib import Path

from cass_bench.benchmark import Score
from cass_bench.verilogeval.dataset import Harness
from cass_verify.design import Design, instantiated
from cass_verify.preprocess import File, preprocess
from cass_verify.safety import muted, unsafe
from cass_verify.settings import Settings
from cass_verify.simulator import staged
from cass_verify.source import Edit, Source
from cass_verify.verdict import CannotJudge

__all__ = ["FAILURES", "is_whole", "judge"]

FAILURES = {
    "S": "syntax error",
    "e": "needs an explicit cast",
    "0": "constant of size zero",
    "n": "block with no sensitivity",
    "w": "wire assigned as a reg",
    "m": "unknown module",
    "c": "unbound clk",
    "p": "unbound name",
    "C": "other compile error",
    "T": "timeout",
    "r": "wrong result, with an asynchronous reset",
    "R": "wrong result",
    "X": "reaches outside the design or fakes the result",
}

_FLAGS = ("-Wall", "-Winfloop", "-Wno-timescale", "-g2012", "-s", "tb")
# The first line of the log that holds one of these decides.
_DECISIVE = {
    "syntax error": "S",
    "error: This assignment requires an explicit cast": "e",
    "error: Sized numeric constant must have a size greater than zero": "0",
    "warning: always_comb process has no sensitivities": "n",
    "found no sensitivities so it will never trigger": "n",
    "is declared here as wire": "w",
    "Unknown module type": "m",
    "Unable to bind wire/reg/memory `clk'": "c",
    "TIMEOUT": "T",
}
_OTHERWISE = {"Unable to bind wire/reg": "p", "error": "C"}
_RESETS = ("posedge reset", "negedge reset", "posedge r)")
_COUNT = re.compile(r"^Mismatches: (\d+) in \d+ samples$", re.MULTILINE)


def is_whole(text: str, top: str, settings: Settings) -> bool:
    """Whether the text is nothing but Verilog, and defines the top module."""
    try:
        source = _read(text, settings)
    except CannotJudge:
        return False
    return not source.syntax_errors and top in source.modules


def judge(code: str, top: str, harness: Harness, settings: Settings) -> Score:
    try:
        design = Design((_read(code, settings),), top)
    except CannotJudge as error:
        return Score(False, "S", str(error), code, str(error))
    test, golden = Source(Path("test.sv"), harness.test), Source(Path("ref.sv"), harness.golden)
    sample, v1 = muted(design).sources[0], not harness.golden
    with staged([test, sample] if v1 else [sample, test, golden], settings) as simulation:
        built = simulation.tool([settings.toolchain.iverilog(), *_FLAGS, "-o", "tb.vvp", *simulation.names])
        log, exceeded = built.output, built.exceeded
        if built.ok:
            if breaches := _breaches(design, {*test.modules, *golden.modules}):
                return Score(False, "X", breaches[0], code, "\n".join(breaches))
            # -none drops the waveform that every testbench writes and nothing reads.
            ran = simulation.tool([settings.toolchain.vvp(), "-n", "tb.vvp", "-none"])
            log, exceeded = log + ran.output, ran.exceeded
    if exceeded:
        log += f"\nTIMEOUT: it ran out of {exceeded}\n"
    count = _COUNT.search(log)
    failure, detail = _classify(log, v1 and not exceeded)
    if not failure and (not built.ok or (v1 and built.output)):  # v1 fails on a warning too
        failure, detail = "C", built.output.partition("\n")[0]
    if not failure and not (count and count[1] == "0"):
        failure = "r" if any(reset in code for reset in _RESETS) else "R"
        detail = count[0] if count else "the testbench printed no count of mismatches"
    elif count and failure in ("", "T"):
        detail = "; ".join(filter(None, (detail, count[0])))
    if not code.strip():
        detail = "the benchmark's rule finds no code in the answer"
    return Score(not failure, failure, detail, code, log)


def _classify(log: str, ignore_timeout: bool) -> tuple[str, str]:
    lines = log.splitlines()
    for line in lines:
        for text, failure in _DECISIVE.items():
            if text in line and not (failure == "T" and ignore_timeout):
                return failure, line
    return next(((f, line) for text, f in _OTHERWISE.items() for line in lines if text in line), ("", ""))


def _read(code: str, settings: Settings) -> Source:
    """The candidate with its macros expanded, so that none of them can rewrite the testbench."""
    (source,) = preprocess([File(Path("sample.sv"), code, trusted=False)], settings)
    # The first line is the timescale that cassrtl assumes. The official flow assumes none.
    return source.edited([Edit(0, source.text.index("\n"), "")])


def _breaches(design: Design, foreign: set[str]) -> list[str]:
    (source,) = design.sources
    if "Mismatches:" in source.text:
        return ["sample.sv prints the testbench's own result line"]
    if source.syntax_errors:
        # Icarus accepts what the parser skipped, so there the names have to do.
        if named := foreign & set(re.findall(r"\w+", source.text)):
            return [f"sample.sv names {min(named)}, which belongs to the testbench or the reference"]
        return unsafe(design, foreign)
    # Models often add a testbench of their own, with a $finish. It is never elaborated, so it is no breach.
    used = [design.top]
    for name in used:
        if name in source.modules:
            used += sorted(instantiated([source.modules[name]]) - set(used))
    return unsafe(Design((source.without(source.modules.keys() - set(used)),), design.top), foreign)
