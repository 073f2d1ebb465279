"""From transitions, and what the prose adds to them, to a whole state machine."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cass_verify.interface import Clocking
from cass_verify.spec.behaviour import Behaviour, Rule, Unmatched, Unreadable
from cass_verify.spec.columns import Column, Vocabulary, assemble
from cass_verify.spec.document import NAME, Line
from cass_verify.spec.grids import Grid
from cass_verify.spec.transitions import ANY_STATE, Transitions
from cass_verify.verdict import CannotJudge

__all__ = ["read_machine"]

MAX_STATES = 256

_STAYS = (
    r"\b(otherwise|else|other (cases?|inputs?)|not (listed|shown)|unlisted|no (row|transition"
    r"|condition|arrow))\b"
    r"[^.\n]{0,60}\b(stays?|remains?|holds?|keeps?)\b[^.\n]{0,30}\b(state|put|where it is)"
    r"|\b(stays?|remains?|holds?|keeps?)\b[^.\n]{0,30}\bstate\b[^.\n]{0,20}\b(otherwise|unless|in all other)"
)
_DELAYED = (
    r"(?<!not )(?<!un)\bregistered\b|\b(one|a|1)[- ](clock[- ])?(cycle|clock) (later|after|of latency"
    r"|delay|latency)"
    r"|\bdelayed\b|\blags?\b|outputs? (is|are) (a )?(flop|flip|register)"
)
_HIDDEN_STATE = (
    r"\b(internal|built-in) (time-?out|timer)\b|\b(after|for) (\d+|[A-Z]+_\w+) (clock )?(cycles"
    r"|clocks)\b"
)


def read_machine(
    tables: Sequence[Grid], arrows: Sequence[Line], vocabulary: Vocabulary, clocking: Clocking
) -> Behaviour:
    controls = (clocking.clock, clocking.reset)
    inputs = [port for port in vocabulary.ports if port.direction == "input" and port.name not in controls]
    if not clocking.clock:
        inputs = [port for port in inputs if "state" not in port.name.lower()]
    found = Transitions(vocabulary, inputs)
    for grid in tables:
        found.add_table(grid)
    for arrow in arrows:
        found.add_arrow(arrow)
    line = min([grid.line for grid in tables] + [arrow.number for arrow in arrows])
    if clocking.reset:
        clocking = _take_reset_rows(found, clocking.reset, clocking)
    everything = [*found.rules, *found.fallbacks]
    if not any(rule.next_state for rule in everything):
        raise Unreadable("it gives no transitions")
    names = dict.fromkeys(name for rule in everything for name in (rule.state, rule.next_state))
    states = [name for name in names if name not in ("", ANY_STATE)]
    if len(states) > MAX_STATES:
        raise Unreadable(f"it has more than {MAX_STATES} states")
    rules = [
        replace(r, state=s) for r in found.rules for s in (states if r.state == ANY_STATE else [r.state])
    ]
    rules += _outputs_in_prose(vocabulary, states, {name for rule in everything for name in rule.then})
    machine = Behaviour("state table", line, found.rows, vocabulary.ports, tuple(rules), clocking)
    if conflict := machine.conflict():
        # Arrows on different inputs overlap as a matter of course, and rely on a priority.
        is_plain = conflict.first.when == conflict.second.when and not any(
            r.state == ANY_STATE for r in found.rules
        )
        if is_plain and (conflict.first.when or not conflict.first.next_state):
            raise CannotJudge(str(conflict))
        raise Unreadable(f"lines {conflict.first.line} and {conflict.second.line} overlap, with no priority")
    fallbacks = found.fallbacks
    if vocabulary.document.says(_STAYS):
        fallbacks = [*fallbacks, *(Rule(line, {}, {}, state, state) for state in states)]
    for fallback in fallbacks:
        machine = machine.with_fallback(fallback)
    codes = {
        **vocabulary.constants,
        **{state: state for state in states if state[0].isdigit()},
        **found.codes,
    }
    if not clocking.clock:
        return _next_state_logic(machine, vocabulary, codes)
    if not clocking.reset:
        raise Unmatched("the module has no reset to start it from")
    if vocabulary.document.says(_DELAYED):
        raise Unreadable("the spec speaks of registered or delayed outputs, so their timing is not certain")
    if vocabulary.document.says(_HIDDEN_STATE):
        raise Unreadable("the spec adds rules about time that the table does not hold")
    shown = _state_output(machine, vocabulary, codes)
    return replace(machine, rules=(*machine.rules, *shown), initial=_initial(found, states, clocking.reset))


def _take_reset_rows(found: Transitions, reset: str, clocking: Clocking) -> Clocking:
    """Where the reset has a column of its own, its row gives the initial state and the polarity."""
    rows = [r for r in found.rules if r.state == ANY_STATE and r.when.get(reset, "-") != "-"]
    levels = {rule.when[reset] for rule in rows}
    rest = [rule for rule in found.rules if not any(rule is row for row in rows)]
    if len(levels) > 1 or any(r.when.get(reset, "-") in (levels or "01") for r in rest):
        raise Unreadable(f"it is not certain what its column for {reset} means")
    found.marked_initial |= {rule.next_state for rule in rows if rule.next_state}
    found.rules = [replace(r, when={n: v for n, v in r.when.items() if n != reset}) for r in rest]
    return (
        replace(clocking, active_low=levels == {"0"}) if levels and clocking.active_low is None else clocking
    )


def _initial(found: Transitions, states: Sequence[str], reset: str) -> str:
    named = set(found.marked_initial)
    for _, sentence in found.vocabulary.document.sentences:
        if "|" in sentence or "->" in sentence:
            continue
        for clause in sentence.split(";"):
            if re.search(rf"\b(reset\w*|{reset}|initial state|start(s|ing)? (state|in))\b", clause, re.I):
                after = re.findall(
                    r"(?=\b(to|into|in|state|is|selects|gives|enters|forces|[Rr]eset)[:,]? "
                    r"(?:the )?([\w']+))",
                    clause,
                )
                named |= {
                    name for word, name in after if len(name) > 1 or not name.isdigit() or word == "state"
                }
                named |= set(re.findall(r"([\w']{1,64}) is the (?:reset|initial|start\w*) state", clause))
    named &= set(states)
    if len(named) != 1:
        raise Unreadable("it is not said with certainty which state the reset leads to")
    return named.pop()


def _outputs_in_prose(vocabulary: Vocabulary, states: Sequence[str], given: set[str]) -> Iterator[Rule]:
    """Moore outputs from sentences such as "done is 1 only in FINISH"."""
    pattern = re.compile(
        rf"(?:^|[,;:] | and |[Oo]utput )({NAME}) (?:is|=) (1|high|asserted|0|low) (only |exactly )?"
        rf"(?:while |when )?in "
        r"(?:the )?(?:states? )?((?:\w+(?:,? and |,? or |, )){0,32}?\w+)(?: states?)?( only)?"
        r"(,? and (?:0|1|low|high) (?:otherwise|elsewhere|everywhere else|in (?:all|every) other"
        r"(?: states?|s)))?"
        rf"(?=[.;]|$|,? and {NAME} (?:is|=)|, {NAME} (?:is|=))"
    )
    for number, sentence in vocabulary.document.sentences:
        for name, level, only, listed, only_after, rest in pattern.findall(sentence):
            port, named = vocabulary.port(name), set(re.split(r",? and |,? or |, ", listed))
            is_bit = port and port.direction == "output" and (port.width or 1) == 1 and port.name not in given
            if port and is_bit and named <= set(states) and not (level == "asserted" and name.endswith("_n")):
                high = level not in ("0", "low")
                for state in states if only or only_after or rest else named:
                    yield Rule(number, {}, {port.name: str(int(high == (state in named)))}, state)


def _coded(
    machine: Behaviour, vocabulary: Vocabulary, codes: dict[str, str], column: Column
) -> dict[str, str]:
    """Each state's pattern on a port; nothing unless every state has a code of its own."""
    found = vocabulary.values(column, [codes.get(state, "none") for state in machine.states])
    if len(set(found)) < len(found) or any(
        len(patterns) != 1 or not patterns[0].isdigit() for patterns in found
    ):
        return {}
    return {state: patterns[0] for state, patterns in zip(machine.states, found, strict=True)}


def _state_output(machine: Behaviour, vocabulary: Vocabulary, codes: dict[str, str]) -> list[Rule]:
    """The rules for an output that shows the state's code."""
    column = vocabulary.column("state")
    if not column or column.direction != "output" or column.ports[0].name in machine.outputs:
        return []
    coded = _coded(machine, vocabulary, codes, column)
    return [Rule(machine.line, {}, assemble([(column, code)]), state) for state, code in coded.items()]


def _next_state_logic(machine: Behaviour, vocabulary: Vocabulary, codes: dict[str, str]) -> Behaviour:
    """A machine without its register is a truth table from `state` to `next_state`."""
    present, following = vocabulary.column("state"), vocabulary.column("next_state")
    if not present or not following or (present.direction, following.direction) != ("input", "output"):
        raise Unmatched("the module has no clock, and no ports named state and next_state")
    coded = _coded(machine, vocabulary, codes, present)
    if not coded or len(present.bits) != len(following.bits):
        raise Unmatched("not every state is given a code")
    rules = tuple(
        Rule(
            rule.line,
            {**rule.when, **assemble([(present, coded[rule.state])])},
            {**rule.then, **(assemble([(following, coded[rule.next_state])]) if rule.next_state else {})},
        )
        for rule in machine.rules
    )
    return replace(machine, rules=rules)
