"""RTL straight from a table that fixes the whole behaviour."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cass_agent.plan import Plan
from cass_verify.clocking import named_active_low
from cass_verify.interface import Interface
from cass_verify.spec import Behaviour, Rule, Spec
from cass_verify.spec.behaviour import MAX_WILD_ROWS

__all__ = ["table_to_write", "tabulate"]

_LINE = 90
_Row = tuple[str, tuple[str, ...]]
"""A pattern of the inputs, and the assignments for it."""


def table_to_write(spec: Spec, plan: Plan, has_oracle: bool) -> Behaviour | None:
    """A complete table, or else one that is a fair guess at the whole behaviour.

    Such are a waveform with no clock that shows every input value and, where the user's oracle will judge
    the design, a table that only lacks some rows.
    """
    tables = spec.tables_for(plan.interface).behaviours if plan.interface.ports else ()
    outputs = {port.name for port in plan.interface.outputs}

    def nearly_complete(table: Behaviour) -> bool:
        if table.kind != "waveform":
            return has_oracle and len(table.gaps) == 1 and table.outputs.keys() == outputs
        timeless = replace(table, kind="truth table")
        return not (
            table.clocking.clock or timeless.gaps or len(table.rules) > MAX_WILD_ROWS or timeless.conflict()
        )

    return next(iter([table for table in tables if not table.gaps] or filter(nearly_complete, tables)), None)


def tabulate(table: Behaviour, plan: Plan) -> str:
    """Don't-cares become 0."""
    header = replace(
        plan.interface if plan.header else Interface(plan.top, table.ports), name=plan.top
    ).header()
    body = _machine(table) if table.initial else _logic(table, table.rules)
    return "\n".join([header, *_indented(body), "endmodule", ""])


def _indented(lines: Sequence[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _block(label: str, lines: Sequence[str]) -> list[str]:
    return [f"{label} {lines[0]}"] if len(lines) == 1 else [f"{label} begin", *_indented(lines), "end"]


def _logic(table: Behaviour, rules: Sequence[Rule]) -> list[str]:
    return _block("always_comb", _outputs(table, rules))


def _outputs(table: Behaviour, rules: Sequence[Rule]) -> list[str]:
    """Outputs that the same rows speak of share a `case`."""
    together = defaultdict(list)
    for name in table.outputs:
        together[tuple(n for n, rule in enumerate(rules) if rule.then.get(name, "").strip("-"))].append(name)
    lines = []
    for numbers, outputs in together.items():
        # Where rows overlap, the first wins, so those that fix more bits go first.
        own = sorted((rules[n] for n in numbers), key=lambda r: sum(r.then[o].count("-") for o in outputs))
        rows = [(table.pattern(r), tuple(f"{o} = {_value(r.then[o])};" for o in outputs)) for r in own]
        lines += _choice(table.inputs, rows or [("", tuple(f"{name} = '0;" for name in outputs))])
    return lines


def _value(pattern: str) -> str:
    return pattern[1:] if pattern[0] == "=" else f"{len(pattern)}'b{pattern.replace('-', '0')}"


def _choice(inputs: Mapping[str, int], rows: Sequence[_Row]) -> list[str]:
    """The commonest outcome is the default, and inputs that no other row tests are left out."""
    outcomes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for pattern, assignments in rows:
        outcomes[assignments].append(pattern)
    usual = max(reversed(outcomes), key=lambda assignments: len(outcomes[assignments]))
    del outcomes[usual]
    if not outcomes:
        return list(usual)
    owners = [name for name, width in inputs.items() for _ in range(width)]
    patterns = [pattern for each in outcomes.values() for pattern in each]
    tested = dict.fromkeys(name for n, name in enumerate(owners) if any(p[n] != "-" for p in patterns))
    places = [n for n, name in enumerate(owners) if name in tested]
    subject = f"{{{', '.join(tested)}}}" if len(tested) > 1 else "".join(tested)
    if len(places) == len(outcomes) == 1:
        [(other, [pattern, *_])] = outcomes.items()
        pairs = zip(*((other, usual) if pattern[places[0]] == "1" else (usual, other)), strict=True)
        return [
            f"{high[:-1].replace('= ', f'= {subject} ? ', 1)} : {low.partition('= ')[2]}"
            for high, low in pairs
        ]
    arms = []
    for assignments, own in outcomes.items():
        labels = list(
            dict.fromkeys(f"{len(places)}'b{''.join(p[n] for n in places)}".replace("-", "?") for p in own)
        )
        count = max(1, _LINE // (len(labels[0]) + 2))
        *lead, last = (", ".join(labels[n : n + count]) for n in range(0, len(labels), count))
        arms += [*(f"{line}," for line in lead), *_block(f"{last}:", assignments)]
    keyword = "casez" if any(p[n] == "-" for p in patterns for n in places) else "case"
    return [f"{keyword} ({subject})", *_indented([*arms, *_block("default:", usual)]), "endcase"]


def _machine(table: Behaviour) -> list[str]:
    taken = {port.name for port in table.ports}

    def free(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    state, following = free("state"), free("next_state")
    names = {
        s: free(re.sub(r"^(?=[\d_])", "S", re.sub(r"\W", "_", s.upper(), flags=re.A))) for s in table.states
    }
    width = max(len(names) - 1, 1).bit_length()
    size = f" [{width - 1}:0]" * (width > 1)
    steps, outputs = [], []
    for name, constant in names.items():
        rules = [rule for rule in table.rules if rule.state == name]
        rows = [(table.pattern(r), (f"{following} = {names[r.next_state]};",)) for r in rules if r.next_state]
        steps += _block(f"{constant}:", _choice(table.inputs, rows)) if rows else []
        outputs += _block(f"{constant}:", _outputs(table, rules))
    steps.append(f"default: {following} = {names[table.initial]};")
    outputs += _block("default:", _outputs(table, ()))
    return [
        *(f"localparam{size} {constant} = {code};" for code, constant in enumerate(names.values())),
        f"logic{size} {state}, {following};",
        "",
        *_register(table, state, names[table.initial], following),
        "",
        *_block("always_comb", [f"case ({state})", *_indented(steps), "endcase"]),
        "",
        *_block("always_comb", [f"case ({state})", *_indented(outputs), "endcase"]),
    ]


def _register(table: Behaviour, state: str, initial: str, following: str) -> list[str]:
    """Where the spec is silent: a rising edge, and a synchronous reset of the level in its name."""
    clocking, reset = table.clocking, table.clocking.reset or ""
    low = named_active_low(reset) if clocking.active_low is None else clocking.active_low
    events = f"{clocking.edge or 'posedge'} {clocking.clock}"
    events += f" or {'negedge' if low else 'posedge'} {reset}" * bool(clocking.asynchronous)
    body = [f"if ({'!' * low}{reset}) {state} <= {initial};", f"else {state} <= {following};"]
    return _block(f"always_ff @({events})", body)
