"""What the user is told beside the verdict: where the design came from, what was assumed, what to try."""

from collections.abc import Iterator, Sequence

from cass_agent.assessor import Assessor
from cass_agent.attempt import Attempt
from cass_verify.clocking import find_clocking
from cass_verify.verdict import Result

__all__ = ["notes"]


def notes(best: Attempt, result: Result, attempts: Sequence[Attempt], assessor: Assessor) -> Iterator[str]:
    if best.kind == "table" and assessor.table:
        yield f"Written straight from the spec's {assessor.table.kind}, with no model."
    if best.mends:
        yield f"Mended without the model: {'; '.join(best.mends)}."
    if best.edits:
        yield (
            "Found by editing a near miss until the oracles passed it. An edit can fit a weak oracle and not "
            f"the spec, so read these: {'; '.join(best.edits)}"
        )
    if result.failure:
        yield _advice(best, attempts, assessor)
        return
    yield from _assumptions(best.code, assessor)
    if best.verdict == "unverified" and (account := assessor.poll.account(best.code)):
        yield account


def _assumptions(code: str, assessor: Assessor) -> Iterator[str]:
    spec, design = assessor.checker.job.spec, assessor.design(code)
    assert spec
    said, chosen = spec.clocking, []
    if unlisted := [port.name for port in design.interface.ports if not spec.interface.port(port.name)]:
        chosen.append(f"the ports include {', '.join(unlisted)}")
    defaults = {parameter.name for parameter in spec.interface.parameters if parameter.default}
    chosen += [f"{p.name} is {p.default}" for p in design.interface.parameters if p.name not in defaults]
    for built in find_clocking(design):
        if built.clock and not said.edge:
            chosen.append(f"registers change on {built.edge} {built.clock}")
        if built.reset and said.asynchronous is None:
            chosen.append(f"{built.reset} is {'asynchronous' if built.asynchronous else 'synchronous'}")
        if built.reset and said.active_low is None:
            chosen.append(f"{built.reset} is active {'low' if built.active_low else 'high'}")
    if chosen:
        yield f"Assumed, where the spec could not be read for certain: {'; '.join(dict.fromkeys(chosen))}."


def _advice(best: Attempt, attempts: Sequence[Attempt], assessor: Assessor) -> str:
    stronger = "hand it to a stronger model with --escalate"
    if "endmodule" not in best.code:
        return f"Next: the answers were cut short, so raise --max-tokens, split the module, or {stronger}."
    if not assessor.plan.header and not best.misbehaves:
        return "Next: list the ports with their widths in the spec, or paste the module's header into it."
    if not best.misbehaves:
        return (
            f"Next: no candidate compiled, so split the module and join the parts with --with, or {stronger}."
        )
    misses = [attempt for attempt in attempts if attempt.misbehaves]
    if len(misses) > 3 and len({attempt.reason for attempt in misses}) == 1:
        return (
            "Next: every candidate failed in the same way, so check that the spec and the oracle agree there."
        )
    return (
        "Next: say in the spec what should happen in the case that failed, correct this design and "
        f"`verify` it, raise --rounds and --max-tokens, or {stronger}."
    )
