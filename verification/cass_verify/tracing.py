"""Making a design record its ports."""

from cass_verify.design import Design

__all__ = ["MAX_VCD_BYTES", "VCD_FILE", "escaped", "traced"]

VCD_FILE = "cassrtl.vcd"
MAX_VCD_BYTES = 32 << 20


def escaped(name: str) -> str:
    """An identifier that is valid whatever the name, a keyword too."""
    return f"\\{name} "


def traced(design: Design) -> Design:
    """A copy that dumps its ports to `VCD_FILE`."""
    ports = "".join(f", {escaped(port.name)}" for port in design.interface.ports if not port.unpacked)
    return design.extended(
        f'initial begin $dumpfile("{VCD_FILE}"); $dumpvars(1{ports}); $dumplimit({MAX_VCD_BYTES}); end'
    )
