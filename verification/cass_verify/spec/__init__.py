"""Reading a spec: its interface, its clocking, and its tables as an oracle."""

from cass_verify.oracle import Oracle
from cass_verify.settings import Settings
from cass_verify.spec.faults import interface_faults
from cass_verify.spec.reader import Spec, read_spec

__all__ = ["Spec", "interface_faults", "read_spec", "spec_oracles"]


def spec_oracles(spec: Spec, settings: Settings) -> list[Oracle]:
    return []
