"""Timing llama.cpp, through llama-cpp-python's bindings of its C interface.

The batch shares one copy of the prompt, nothing is sampled, and each figure is the better of flash attention
on and off.
"""

import ctypes
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cass_bench.speed.workload import PREFILL, Rates, Setup, best, timed
from cass_verify.verdict import CannotJudge

__all__ = ["CONVERTER", "FORMATS", "time_llama"]

FORMATS = ("Q8_0", "Q4_0")
CONVERTER = "convert_hf_to_gguf.py"


def time_llama(setup: Setup, source: Path, cache: Path, name: str) -> Rates:
    """`name` is one of `FORMATS`. `source` is llama.cpp's source folder, which has the model converter."""
    import llama_cpp as llama

    from cass_steering.checkpoint import fingerprint

    quiet = llama.llama_log_callback(lambda *_: None)
    llama.llama_log_set(quiet, None)
    llama.llama_backend_init()
    stem = fingerprint(str(setup.folder))
    files = {each: cache / "gguf" / f"{stem}-{each}.gguf" for each in FORMATS}
    if not files[name].is_file():
        _convert(llama, setup.folder, source, files)
    options = llama.llama_model_default_params()
    options.n_gpu_layers = 0 if setup.device == "cpu" else -1
    if not (model := llama.llama_model_load_from_file(bytes(files[name]), options)):
        raise CannotJudge(f"it cannot load {files[name]}")
    return best(_one_pass(llama, model, setup, flash) for flash in (True, False) * setup.passes)


def _convert(llama: Any, folder: Path, source: Path, files: dict[str, Path]) -> None:
    cache = files[FORMATS[0]].parent
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as scratch:
        whole, draft = Path(scratch, "whole.gguf"), Path(scratch, "draft.gguf")
        command = [sys.executable, source / CONVERTER, folder, "--outtype", "bf16", "--outfile", whole]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise CannotJudge("its converter failed: " + done.stderr.strip().rpartition("\n")[2])
        for name, file in files.items():
            options = llama.llama_model_quantize_default_params()
            options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{name}")
            if llama.llama_model_quantize(bytes(whole), bytes(draft), ctypes.byref(options)):
                raise CannotJudge(f"it cannot quantise this model to {name}")
            draft.replace(file)


def _one_pass(llama: Any, model: Any, setup: Setup, flash: bool) -> Rates:
    prompts, batches = setup.workload.prompts, setup.workload.batches
    options = llama.llama_context_default_params()
    options.n_ctx = options.n_batch = max(prompts) + max(batch * setup.steps(batch) for batch in batches) + 16
    options.n_seq_max, options.kv_unified, options.flash_attn_type = max(batches), True, int(flash)
    options.n_threads = options.n_threads_batch = setup.threads
    if not (context := llama.llama_init_from_model(model, options)):
        raise CannotJudge("it has no memory for a context")
    memory, rows = llama.llama_get_memory(context), llama.llama_batch_init(options.n_batch, 0, 1)
    vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))

    def feed(sequences: int, start: int, stop: int) -> None:
        places = [(sequence, position) for sequence in range(sequences) for position in range(start, stop)]
        for row, (sequence, position) in enumerate(places):
            rows.token[row], rows.pos[row] = random.randrange(vocabulary), position
            rows.n_seq_id[row], rows.seq_id[row][0], rows.logits[row] = 1, sequence, position == stop - 1
        rows.n_tokens = len(places)
        if status := llama.llama_decode(context, rows):
            raise CannotJudge(f"llama_decode returned {status}")
        llama.llama_synchronize(context)

    def decode_rate(length: int, batch: int) -> float:
        llama.llama_memory_seq_rm(memory, -1, length, -1)
        for sequence in range(1, batch):
            llama.llama_memory_seq_cp(memory, 0, sequence, -1, -1)
        return setup.decode_rate(batch, lambda step: feed(batch, length + step, length + step + 1))

    feed(1, 0, 16)
    rates = {}
    for length in prompts:
        llama.llama_memory_clear(memory, False)
        rates[length, PREFILL] = length / timed(feed, 1, 0, length)
        rates |= {(length, batch): decode_rate(length, batch) for batch in batches}
    llama.llama_batch_free(rows)
    llama.llama_free(context)
    return rates
