"""Holding a design to the interface that its spec binds it to."""

from collections.abc import Mapping

from cass_verify.design import Design
from cass_verify.interface import Port
from cass_verify.spec.reader import Spec
from cass_verify.spec.widths import names_in, sized

__all__ = ["interface_faults"]


def interface_faults(spec: Spec, design: Design, overrides: Mapping[str, str]) -> list[str]:
    """A line with a fix for each breach. `design` already has the values in `overrides`."""
    wanted, built = spec.interface, design.interface
    if not spec.binding or design.elaboration.top is None:
        return []
    values = {parameter.name: parameter.default or "" for parameter in built.parameters}
    sizing = names_in(" ".join(port.range for port in wanted.ports))
    faults = [
        f"{design.top} has no parameter {p.name}; "
        f"add `parameter {p.name} = {p.default or '...'}` to its header"
        for p in wanted.parameters
        if p.name not in values and _is_required(spec, design, p.name, p.default, sizing)
    ]
    # Where the spec gives no default, the design's own stands.
    in_force = {p.name: values[p.name] for p in wanted.parameters if p.default is None and p.name in values}
    in_force |= {name: values.get(name, value) for name, value in overrides.items()}
    found = {port.name: port for port in built.ports}
    names = {port.name for port in wanted.ports}
    unclaimed = {name.lower(): name for name in found if name not in names}
    for stated, port in zip(wanted.ports, sized(wanted.ports, wanted.parameters, in_force), strict=True):
        actual = found.get(port.name)
        # A header's width may hang on parameters in ways that its range does not show.
        settled = not (overrides and spec.header and not names_in(stated.range))
        if actual is None and (near := unclaimed.pop(port.name.lower(), None)):
            faults.append(f"{design.top} has {near} where the spec has {port.name}; rename it")
        elif actual is None:
            faults.append(f"{design.top} has no port {port.name}; add `{_declared(port)}`")
        elif actual.direction != port.direction and wanted.outputs:
            faults.append(
                f"{port.name} is an {actual.direction}, but the spec makes it an {port.direction}; "
                f"declare `{_declared(port)}`"
            )
        elif settled and port.width and actual.width and port.width != actual.width and not actual.unpacked:
            hint = " and keep the spec's parameter defaults" if names_in(port.range) else ""
            faults.append(
                f"{port.name} has {_bits(actual.width)}, but the spec gives it {port.width}; "
                f"declare `{_declared(port)}`{hint}"
            )
    if spec.complete:
        faults += [
            f"{name} is not a port in the spec; remove it from the header" for name in unclaimed.values()
        ]
    return faults


def _is_required(spec: Spec, design: Design, name: str, default: str | None, sizing: set[str]) -> bool:
    """Specs also list constants and derived values as "parameters"; a `localparam` meets those."""
    if design.elaboration.top.find(name) is not None:
        return bool(spec.header)
    return bool(spec.header) or name in sizing or (default is not None and not names_in(default))


def _declared(port: Port) -> str:
    return " ".join(filter(None, (port.direction, port.range, port.name)))


def _bits(count: int) -> str:
    return "1 bit" if count == 1 else f"{count} bits"
