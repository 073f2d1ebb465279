"""Models behind a server: a mock for the faults, and a real llama-server."""

import http.server
import json
import socket
import subprocess
import threading
import time
from pathlib import Path

import httpx
import pytest
import tenacity

import cassrtl
from cass_agent.remote import Remote
from cass_verify.toolchain import Package
from cassrtl import generation

COUNTER = Path(__file__).parents[2] / "examples" / "counter"
RIGHT = """module counter (input clk, rst, en, output logic [7:0] count);
  always @(posedge clk) count <= rst ? 0 : count + en;
endmodule
"""
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def mock(monkeypatch):
    """Its `replies` are statuses or texts. The last is given again."""
    monkeypatch.setattr(Remote._post.retry, "wait", tenacity.wait_none())

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers["Authorization"], body))
            reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            usage = {"prompt_tokens": 100, "completion_tokens": 20}
            self.wfile.write(
                json.dumps({"choices": reply and [{"message": {"content": reply}}], "usage": usage}).encode()
            )

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def generate(**options):
    options = {"model": "openai:big", "candidates": 1, "rounds": 1, "edits": 0} | options
    return cassrtl.generate(COUNTER / "spec.md", testbench=COUNTER / "tb.sv", **options)


def test_it_retries_strips_thinking_and_says_that_steering_is_off(mock, monkeypatch, capsys):
    monkeypatch.setenv("CASSRTL_API_KEY", "secret")
    monkeypatch.setenv(
        "HTTP_PROXY", mock.url
    )  # A request by way of a proxy has the whole address as its path.
    mock.replies = [503, 429, f"<think>module counter; endmodule</think>Here:\n```verilog\n{RIGHT}```\nDone."]
    result = generate(base_url=mock.url)
    assert (result.verdict, result.code, result.tokens, result.profile) == ("verified", RIGHT, 120, None)
    assert [(path, key, body["model"]) for path, key, body in mock.seen] == [
        ("/v1/chat/completions", "Bearer secret", "big")
    ] * 3
    assert "steering is off" in capsys.readouterr().err
    assert not any(b"secret" in path.read_bytes() for path in Path(result.design).parents[1].rglob("*.*"))


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [(404, "answered 404", 1), (307, "answered 307", 1), (500, "answered 500", 5), ("", "as OpenAI's", 1)],
)
def test_a_server_that_fails(mock, reply, cause, calls):
    mock.replies = [reply]
    result = generate(base_url=mock.url)
    assert (result.verdict, len(mock.seen)) == ("error", calls)
    assert cause in result.reason


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give the server's address"),
        ({"base_url": "localhost:8000"}, "not a server's address"),
        ({"model": "x", "escalate": "openai:y"}, "--base-url"),
    ],
)
def test_a_server_has_to_be_named(options, cause):
    assert cause in generate(**options).reason


def test_only_a_spec_that_the_first_model_cannot_solve_is_escalated(mock, scripted):
    mock.replies = [RIGHT]
    options = {"model": "small", "escalate": "openai:big", "base_url": mock.url}
    assert generate(generator=scripted(lambda _: f"\n{RIGHT}"), **options).model == "scripted"
    assert mock.seen == []
    wrong = scripted(lambda _: "\nassign count = 0;\nendmodule")
    result = generate(generator=wrong, **options)
    assert (result.verdict, result.model, result.candidates) == ("verified", "openai:big", 2)

    cramped = scripted(str)
    cramped.context_length = 50
    assert generate(generator=cramped, **options).verdict == "verified"

    mock.replies = [400, RIGHT]
    broken = generate(generator=wrong, **options)
    assert "The best so far is" in broken.reason
    assert generation.resume(broken.reason.split()[-1], generator=wrong).verdict == "verified"
    assert len(wrong.requests) == 2


def write_gguf(folder, path):
    import gguf
    from safetensors.torch import load_file

    config, words = (json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary, special = words["model"]["vocab"], {token["content"] for token in words["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs
            tensor = tensor.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
        out.add_tensor(
            names.get_name(name, (".weight",)), (tensor.half() if tensor.ndim > 1 else tensor.float()).numpy()
        )
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def test_a_real_llama_server(settings, tmp_path):
    from cass_steering.checkpoint import download, locate

    write_gguf(locate(SMALL_MODEL) or download(SMALL_MODEL, print, str), tmp_path / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = settings.toolchain.bin(Package("llama.cpp", "9222")) / "llama-server"
    command = [
        program,
        "-m",
        tmp_path / "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "2048",
        "-t",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=8)) as client:
                while client.get(f"http://127.0.0.1:{port}/health").status_code != 200:
                    time.sleep(0.2)
            spec = "module wire_through (input a, output y);\n\nThe output y is the input a."
            result = cassrtl.generate(
                spec, model="openai:smol", base_url=f"http://127.0.0.1:{port}", max_tokens=350, rounds=1
            )
        finally:
            server.kill()
    assert result.verdict in ("unverified", "failed"), result.reason
    assert "module" in result.code
    assert 100 < result.tokens <= 350
