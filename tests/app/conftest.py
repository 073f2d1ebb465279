import json

import pytest
from typer.testing import CliRunner

from cass_agent.library import templates
from cassrtl import models
from cassrtl.cli import app


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A tiny random one, which solves nothing. Its tokens come from the library; it has no chat template."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoModelForCausalLM, GraniteConfig, PreTrainedTokenizerFast

    folder, words = tmp_path_factory.mktemp("model"), ByteLevelBPETokenizer()
    texts = (e.spec + e.designs[0] for e in (template.draw(0) for template in templates()[::10]))
    words.train_from_iterator(texts, 1500, special_tokens=["</s>"], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=words._tokenizer, eos_token="</s>").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    # One token in thirty ends an answer.
    ends = {
        "eos_token_id": list(range(0, 1500, 30)),
        "max_position_embeddings": 8192,
        "initializer_range": 0.1,
    }
    config = GraniteConfig(vocab_size=words.get_vocab_size(), **sizes, **ends)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    yield str(folder)
    models.unload()


@pytest.fixture
def own_cache(settings, tmp_path, monkeypatch):
    """With the shared tools, and no tuning to go on from."""
    settings.toolchain.iverilog()
    settings.toolchain.yosys()
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "tools").symlink_to(settings.toolchain.cache / "tools")
    monkeypatch.setenv("CASSRTL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def invoke():
    """The command line, in this process."""

    def run(*arguments):
        ran = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert ran.exit_code == 0, ran.output
        return json.loads(ran.stdout) if "--json" in arguments else ran.stdout

    return run
