"""Reading a spec: its interface, its clocking, and its tables as an oracle."""

from cass_verify.spec.behaviour import Behaviour, Rule
from cass_verify.spec.faults import interface_faults
from cass_verify.spec.oracle import spec_oracles
from cass_verify.spec.reader import Spec, read_spec

__all__ = ["Behaviour", "Rule", "Spec", "interface_faults", "read_spec", "spec_oracles"]
