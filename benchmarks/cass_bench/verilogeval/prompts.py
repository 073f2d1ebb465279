"""VerilogEval's own prompts, with no examples and no extra rules.

The quoted strings are the benchmark's data (NVlabs/verilog-eval, MIT licence), down to their blank lines.
"""

__all__ = ["MAX_TOKENS", "code_complete", "spec_to_rtl", "v1"]

MAX_TOKENS = 1024

_DESIGNER = "You are a Verilog RTL designer that only writes code using correct Verilog syntax."
_ENCLOSE = (
    "Enclose your code with [BEGIN] and [DONE]. Only output the code snippet\n"
    "and do NOT output anything else."
)
_COMPLETER = (
    "You only complete chats with syntax correct Verilog code. End the Verilog module code completion "
    "with 'endmodule'. Do not include module, input and output definitions."
)
_IMPLEMENT = (
    "Implement the Verilog module based on the following description. "
    "Assume that signals are positive clock/clk {} unless otherwise stated."
)


def spec_to_rtl(text: str) -> tuple[str, str]:
    """The system message and the user's, as for the two below."""
    return f"\n{_DESIGNER}\n", f"\nQuestion:\n{text.strip()}\n\n{_ENCLOSE}\n\nAnswer:\n"


def code_complete(text: str) -> tuple[str, str]:
    lines = text.splitlines()
    header = next((n for n, line in enumerate(lines) if "module TopModule" in line), len(lines))
    comments = [f"// {line}" for line in (_IMPLEMENT.format("triggered"), *lines[:header])]
    return f"\n{_COMPLETER}\n", "\n".join(["", *comments, "", *lines[header:]])


def v1(description: str, header: str) -> tuple[str, str]:
    """v1 ships no script for this; these are the prompts of its paper."""
    return _COMPLETER, f"{_IMPLEMENT.format('edge triggered')}\n{description}\n{header}"
