"""The most tokens a second that any engine built on oneDNN's int8 linear could reach on this machine.

It times the matrix products of granite-3.3-2b's layers, on random weights, and nothing else.
"""

import time

import torch

LAYERS = 40
SHAPES = ((3072, 2048), (2048, 2048), (16384, 2048), (2048, 8192))  # qkv, o, gate and up, down
DISTINCT = 4  # layers' worth of weights: enough that none stays in the cache


def tokens_a_second(rows: int) -> float:
    calls: list[tuple[object, ...]] = []
    for outputs, inputs in SHAPES * DISTINCT:
        weight = torch.randint(-64, 64, (outputs, inputs), dtype=torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(weight, [rows, inputs])
        x = torch.randint(0, 128, (rows, inputs), dtype=torch.uint8)
        scales, zeros = torch.ones(outputs), torch.zeros(outputs, dtype=torch.long)
        calls.append((x, 1.0, 0, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""))
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for arguments in calls:
            torch.ops.onednn.qlinear_pointwise(*arguments)
        times.append(time.perf_counter() - start)
    return rows / (min(times) * LAYERS / DISTINCT)


if __name__ == "__main__":
    for count in (256, 1, 8, 32):
        print(f"{count} rows: {tokens_a_second(count):.1f} tokens/s")
