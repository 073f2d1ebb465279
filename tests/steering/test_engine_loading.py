"""Loading: the cache of quantised weights, the memory budget, and every refusal."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from transformers import AutoConfig

from cass_steering import ModelError, Sampling, hardware, locate, locate_quantised
from cass_steering.architecture import Architecture


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model()[0], tmp_path / "model")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_weights_are_quantised_once_and_again_if_damaged_or_changed(
    folder, load, tmp_path, tiny_model, needs_int8
):
    def quantised_and_logits():
        messages = []
        logits = load(folder, "int8", status=messages.append).capture("a", "bc").logits
        return any("Quantising" in message for message in messages), logits.tolist()

    assert locate(str(folder)) == folder
    assert locate_quantised(str(folder), tmp_path / "cache") is None
    made, logits = quantised_and_logits()
    assert made
    assert quantised_and_logits() == (False, logits)
    matrix = locate_quantised(str(folder), tmp_path / "cache") / "lm_head"
    matrix.unlink()
    matrix.write_bytes(b"cut short")
    assert quantised_and_logits() == (True, logits)
    shutil.copy(tiny_model(seed=1)[0] / "model.safetensors", folder)
    made, other_logits = quantised_and_logits()
    assert made
    assert other_logits != logits


def test_two_first_loads_at_once_agree(folder, load, needs_int8):
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: load(folder, "int8").capture("a", "bc").logits, range(2))
    np.testing.assert_array_equal(first, second)


def test_a_cache_that_cannot_be_written(folder, load, needs_int8):
    with pytest.raises(ModelError, match=r"cannot write .* int8 weights to .*; free some disk space"):
        load(folder, "int8", cache=folder / "config.json")


def test_a_downloaded_model_loads_with_no_network(small_model, load, monkeypatch):
    load(small_model, "bf16")
    calls = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: calls.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda *address: calls.append(address))
    assert locate(small_model).is_dir()
    assert locate("nobody/nothing") is locate("not a name!") is None
    assert load(small_model, "bf16").name == small_model
    assert calls == []


def test_what_the_hub_refuses_is_explained(tmp_path, child_environment):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if "offline" not in self.path:
                self.send_response(403 if "gated" in self.path else 404)
                self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
                self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    script = """
from cass_steering.checkpoint import ModelError, download
for name in ("a/gated", "a/misspelt", "./no/such/folder", "a/offline"):
    try:
        download(name, print, print)
    except ModelError as error:
        print(error)
"""
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        environment = child_environment | settings | {"NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        child = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
        hub.shutdown()
    gated, misspelt, missing, offline = child.stdout.splitlines()
    assert gated.startswith("a/gated is gated; accept its terms")
    assert misspelt.startswith("unknown model a/misspelt")
    assert missing.startswith("unknown model ./no/such/folder")
    assert offline.startswith("a/offline is not downloaded and could not be fetched")
    assert child.stderr == ""


@pytest.mark.parametrize(
    ("family", "reason"),
    [
        ("gpt2", "not every layer of gpt2 has attention with an o_proj"),
        ("t5", "t5 is not a text-only decoder"),
        ("mixtral", "it has experts"),
        ("qwen3_next", "it has linear_attention layers"),
    ],
)
def test_an_unsupported_architecture(family, reason, folder, load):
    AutoConfig.for_model(family, num_hidden_layers=4).save_pretrained(folder)
    with pytest.raises(ModelError, match=f"is not supported: {reason}.*; use a dense decoder"):
        load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"model_type": "novel", "auto_map": {"AutoConfig": "remote.Config"}},
            "transformers cannot build it",
        ),
        ({"quantization_config": {"quant_method": "awq"}}, "is already quantised; use the model"),
        ({"num_hidden_layers": 3}, "its weights have no model.layers.2"),
        ({"intermediate_size": 192}, "does not have the shape that config.json gives it"),
    ],
)
def test_a_config_that_cannot_be_used(changes, message, folder, load):
    edit_config(folder, **changes)
    with pytest.raises(ModelError, match=message) as raised:
        load(folder)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "missing", "cut"),
    [
        ("model.safetensors", "lacks config.json or some of its safetensors weights", "is damaged"),
        ("config.json", "lacks config.json", "transformers cannot build it"),
        ("tokenizer.json", "the tokenizer of .* cannot be read", "the tokenizer of .* cannot be read"),
    ],
)
def test_a_file_cut_short_or_missing(name, missing, cut, folder, load):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=cut):
        load(folder)
    (folder / name).unlink()
    with pytest.raises(ModelError, match=missing):
        load(folder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:99"}, "device 'cuda:99' is not available here; use cpu"),
        ({"precision": "int4"}, "unknown precision 'int4'; use int8, bf16 or fp32"),
        ({"memory_gb": 0.5}, r"needs 1\.\d GB of memory and the budget is 0.5 GB; raise the budget"),
    ],
)
def test_a_bad_option(options, message, folder, load):
    with pytest.raises(ModelError, match=message):
        load(folder, **options)


def test_too_little_free_memory_is_found_before_quantising(folder, load, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "available_memory", lambda _device: 1e8)
    with pytest.raises(ModelError, match=r"GB of memory and 0\.7 GB is free; close other programs"):
        load(folder, None)
    assert not (tmp_path / "cache").exists()


def test_an_8b_model_fits_12_gb_and_the_default_budget_grows_for_it(tmp_path):
    from cass_steering.cpu.convert import size

    shape = {
        "hidden_size": 4096,
        "intermediate_size": 12800,
        "num_hidden_layers": 40,
        "num_key_value_heads": 8,
    }
    AutoConfig.for_model("granite", vocab_size=49159, tie_word_embeddings=True, **shape).save_pretrained(
        tmp_path
    )
    weights, per_token = size(Architecture.read("8b", tmp_path).model), 2 * 40 * 8 * 128 * 2
    assert 8.17e9 < weights < 9.2e9
    assert hardware.token_capacity("8b", weights, per_token, 12, 64e9, False) > 8000
    assert hardware.token_capacity("8b", weights, per_token, None, 64e9, False) == 8192


@pytest.mark.parametrize(
    "settings", [{"temperature": -1}, {"top_p": 0}, {"max_tokens": 0}, {"stop": "end"}, {"stop": ("",)}]
)
def test_bad_sampling_settings(settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings))} is .*; use "):
        Sampling(**settings)
