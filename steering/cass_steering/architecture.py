"""A model's structure, built with no weights, and whether the engine can run it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from .attention import IMPLEMENTATION
from .checkpoint import Checkpoint
from .errors import ModelError, first_line
from .profile import ModelCard


def unsupported(name: str, reason: str) -> ModelError:
    return ModelError(
        f"{name} is not supported: {reason}; "
        "use a dense decoder such as Llama, Qwen, Mistral, Gemma, Phi-3 or Granite"
    )


@dataclass(frozen=True)
class Architecture:
    """`model` is transformers' own class, with its parameters on the meta device until they are loaded."""

    model: Any
    layers: int
    heads: int
    key_heads: int
    head_size: int
    context_length: int

    @classmethod
    def read(cls, name: str, folder: Path, **settings: Any) -> "Architecture":
        """`settings` override those of its config."""
        try:
            config = AutoConfig.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
            _vet_config(name, config)
            config.update(settings)
            with torch.device("meta"):
                model = AutoModelForCausalLM.from_config(
                    config, attn_implementation=IMPLEMENTATION, dtype=torch.float32, trust_remote_code=False
                )
        except ModelError:
            raise
        except Exception as error:  # A config can fail validation, or any line of a model's constructor.
            raise unsupported(name, f"transformers cannot build it ({first_line(error)})") from error
        layers = getattr(model.base_model, "layers", [])
        attentions: list[Any] = [getattr(layer, "self_attn", None) for layer in layers]
        if not attentions or not all(hasattr(attention, "o_proj") for attention in attentions):
            raise unsupported(name, f"not every layer of {config.model_type} has attention with an o_proj")
        if any(parameter.ndim > 2 for parameter in model.parameters()):
            raise unsupported(name, "it has experts or convolutions")
        if not model._supports_attention_backend or any(map(_is_unusual, attentions)):
            raise unsupported(name, f"{config.model_type} has its own kind of attention")
        heads = config.num_attention_heads
        return cls(
            model.eval().requires_grad_(False),
            layers=len(attentions),
            heads=heads,
            key_heads=getattr(config, "num_key_value_heads", None) or heads,
            head_size=attentions[0].o_proj.in_features // heads,
            context_length=_context_length(config),
        )

    def card(self, checkpoint: Checkpoint) -> ModelCard:
        return ModelCard(checkpoint.name, checkpoint.fingerprint, self.layers, self.heads, self.head_size)


def _vet_config(name: str, config: Any) -> None:
    if getattr(config, "quantization_config", None):
        raise ModelError(f"{name} is already quantised; use the model that it was made from")
    if config.is_encoder_decoder or config.get_text_config() is not config:
        raise unsupported(name, f"{config.model_type} is not a text-only decoder")
    if kinds := set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}:
        raise unsupported(name, f"it has {min(kinds)} layers")


def _is_unusual(attention: Any) -> bool:
    plain = hasattr(attention, "qkv_proj") or (hasattr(attention, "k_proj") and hasattr(attention, "v_proj"))
    return not plain or hasattr(attention, "sinks") or not getattr(attention, "is_causal", True)


def _context_length(config: Any) -> int:
    rope = getattr(config, "rope_parameters", None) or {}
    # Past this length LongRoPE changes its frequencies for the whole batch, which stored keys cannot follow.
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return int(config.max_position_embeddings)
