"""What int8 costs: next-token distributions against bf16's, over `working-specs` references.

python measure/accuracy.py [MODEL]
"""

import sys
from importlib.resources import files

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from cass_steering import Engine
from cassrtl import places
from cassrtl.config import DEFAULT_MODEL

TOKENS = 2000


class WideLinear(nn.Linear):
    """What bf16 hardware computes, sums in float32, at a speed that a processor without it can bear."""

    def forward(self, input: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias.float()
        return nn.functional.linear(input.float(), self.weight.float(), bias).bfloat16()


@torch.inference_mode()
def main(name: str) -> None:
    engine = Engine.load(name, cache=places.cache(), device="cpu", precision="int8")
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = WideLinear
    tasks = sorted(
        (task for task in (files("cass_bench") / "working_specs").iterdir() if task.is_dir()), key=str
    )
    divergences: list[float] = []
    agreed = 0
    for task in tasks[::2]:
        prompt, code = (
            "// SystemVerilog\n",
            next(f for f in task.iterdir() if f.name.startswith("ref.")).read_text(),
        )
        ours = torch.from_numpy(engine.capture(prompt, code).logits).log_softmax(-1)
        ids = tokenizer(prompt + code, add_special_tokens=False, return_tensors="pt").input_ids
        theirs = model(ids, logits_to_keep=len(ours)).logits[0].float().log_softmax(-1)
        divergences += (theirs.exp() * (theirs - ours)).sum(-1).tolist()
        agreed += int((theirs.argmax(-1) == ours.argmax(-1)).sum())
        if len(divergences) >= TOKENS:
            break
    count = len(divergences)
    print(f"{count} tokens: mean KL {sum(divergences) / count:.4f}, largest {max(divergences):.2f}")
    print(f"same likeliest token: {agreed / count:.1%}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL)
