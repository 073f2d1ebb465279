"""Tiny random models on disk, and engines on them."""

import functools
import os
from pathlib import Path

import pytest

# As `Engine.load` does, which here comes too late: the tests import torch first.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHAPE = {
    "vocab_size": 259,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.1,
    "bos_token_id": 256,
    "eos_token_id": 257,
    "pad_token_id": 258,
}
# Each family brings what is particular to it.
FAMILIES = {
    "llama": {"attention_bias": True, "mlp_bias": True},
    "qwen2": {"tie_word_embeddings": True, "num_key_value_heads": 4},
    "qwen3": {"head_dim": 32, "num_attention_heads": 6, "num_key_value_heads": 1},
    "mistral": {"sliding_window": 21},
    "gemma": {"head_dim": 48},
    "gemma2": {
        "head_dim": 16,
        "sliding_window": 9,
        "attn_logit_softcapping": 0.2,
        "query_pre_attn_scalar": 8,
    },
    "gemma3_text": {
        "head_dim": 16,
        "sliding_window": 9,
        "layer_types": ["sliding_attention", "full_attention"],
    },
    "phi3": {"hidden_size": 96, "original_max_position_embeddings": 512},
    "granite": {"attention_multiplier": 0.4, "embedding_multiplier": 3.0, "residual_multiplier": 0.5},
}


def _save_byte_tokenizer(folder):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: i for i, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(["<s>", "</s>", "<pad>"])
    markers = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<pad>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, **markers).save_pretrained(folder)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Makes a folder with a random model whose tokens are bytes. Returns it and transformers' own model."""

    @functools.cache
    def make(family="llama", seed=0):
        import torch
        from transformers import AutoConfig, AutoModelForCausalLM

        torch.manual_seed(seed)
        config = AutoConfig.for_model(family, **SHAPE | FAMILIES.get(family, {}))
        model = (
            AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval().requires_grad_(False)
        )
        for parameter in model.parameters():
            if parameter.ndim == 1:  # Biases start at 0 and gains at 1, which would hide their loss.
                parameter += 0.1 * torch.randn_like(parameter)
        folder = tmp_path_factory.mktemp(family)
        model.save_pretrained(folder)
        _save_byte_tokenizer(folder)
        return folder, model

    return make


@pytest.fixture
def load(tmp_path):
    from cass_steering import Engine

    engines = []

    def load(model, precision="fp32", **options):
        options = {"device": "cpu", "cache": tmp_path / "cache"} | options
        engines.append(Engine.load(str(model), precision=precision, **options))
        return engines[-1]

    yield load
    for engine in engines:
        engine.close()


@pytest.fixture
def engine(load, tiny_model):
    return load(tiny_model()[0])


@pytest.fixture(scope="session")
def small_model():
    return SMALL_MODEL


@pytest.fixture
def needs_int8():
    from cass_steering.cpu.simd import SUPPORTED

    if not SUPPORTED:
        pytest.skip("the int8 kernels need AVX2")


@pytest.fixture
def child_environment():
    import cass_steering

    folders = [str(Path(cass_steering.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
