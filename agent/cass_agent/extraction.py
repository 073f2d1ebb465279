"""The one way to take code from a model's answer."""

import re
from collections.abc import Collection
from pathlib import Path

from cass_verify.design import instantiated
from cass_verify.source import Source

__all__ = ["extract_code", "without_strays"]

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)
_MARKED = re.compile(r"\[BEGIN\](.*?)(?:\[DONE\]|\Z)", re.DOTALL)
_FENCE = re.compile(r"```[\w+-]*[ \t]*\n?")
_OPENING = re.compile(r"^[ \t]*(?:`\w+|(?:module|package)\s+\w+\s*(?:[#(;]|import\b|$))", re.MULTILINE)


def extract_code(answer: str) -> str:
    """The code between markers, in fences or bare, finished or not, without the prose around it."""
    text = _THINKING.sub("", answer)
    if marked := _MARKED.search(text):
        text = marked[1]
    parts = _FENCE.split(text.partition("[DONE]")[0])
    # An answer that was opened for the model has its code before the first fence.
    opened = "endmodule" in parts[0] or len(parts) == 1
    blocks = parts[0::2] if opened else parts[1::2]
    code = next((block for block in blocks if _OPENING.search(block)), blocks[0])
    if opening := _OPENING.search(code):
        lead = code[: opening.start()]
        code = code if lead.lstrip().startswith(("//", "/*")) or ";" in lead else code[opening.start() :]
    body, keyword, _ = code.rpartition("endmodule")
    return (body + keyword if keyword else code).strip("\n").rstrip() + "\n"


def without_strays(code: str, top: str, given: Collection[str] = ()) -> str:
    """The code without copies of the `given` modules, or any that `top` does not use, such as a testbench."""
    source = Source(Path(), code)
    used = [top]
    for name in used:
        if name in source.modules:
            used += sorted(instantiated([source.modules[name]]) - {*used, *given})
    if top not in source.modules or "`" in code:
        return code  # with macros about, the tree's offsets are not the text's
    kept = source.without(source.modules.keys() - set(used)).text
    body, keyword, _ = kept.rpartition("endmodule")
    return re.sub(r"\n{3,}", "\n\n", body + keyword + "\n" if keyword else kept)
