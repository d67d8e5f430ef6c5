"""Models for the benchmark that isolate one thing: a heavy kernel, or the number of nodes."""
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .cases import Array, record

random = np.random.default_rng(0)


def normal(*dims: int) -> Array:
    return random.standard_normal(dims, np.float32)


def save(folder: Path, nodes: list[onnx.NodeProto], x: Array, weights: dict[str, Array], operations: int = 0) -> None:
    """The graph leads from `x` to `y`. `operations` counts two for each multiply-add of the direct algorithm."""
    graph = helper.make_graph(
        nodes, folder.name, [helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [onnx.ValueInfoProto(name="y")], [numpy_helper.from_array(value, name) for name, value in weights.items()])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=11)
    helper.set_model_props(model, {"operations": str(operations)})
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    record(folder, [{"x": x}])


def kernels(folder: Path) -> None:
    def single(label: str, op: str, x: Array, w: Array, multiply_adds: int, **attributes: Any) -> None:
        save(folder / label, [helper.make_node(op, ["x", "w"], ["y"], **attributes)], x, {"w": w}, 2 * multiply_adds)

    for m, k, n in [(128, 384, 1536), (512, 512, 512), (1, 768, 3072)]:
        single(f"MatMul {m}×{k}×{n}", "MatMul", normal(m, k), normal(k, n), m * k * n)
    x, w = random.integers(0, 256, (128, 384), np.uint8), random.integers(-128, 128, (384, 1536), np.int8)
    single("MatMulInteger 128×384×1536", "MatMulInteger", x, w, len(x) * w.size)
    for size, side, inputs, outputs, stride in [(7, 224, 3, 64, 2), (3, 56, 64, 64, 1), (3, 14, 256, 256, 1),
                                                (3, 7, 512, 512, 1), (1, 28, 128, 512, 1)]:
        w = normal(outputs, inputs, size, size)
        single(f"Conv {size}×{size}, {inputs} to {outputs} channels at {side}×{side}, stride {stride}", "Conv",
               normal(1, inputs, side, side), w, w.size * (side // stride) ** 2,
               pads=[size // 2] * 4, strides=[stride] * 2)
    for size, side, channels in [(3, 56, 144), (5, 28, 240), (7, 28, 192)]:
        w = normal(channels, 1, size, size)
        single(f"Depthwise {size}×{size}, {channels} channels at {side}×{side}", "Conv",
               normal(1, channels, side, side), w, w.size * side * side, pads=[size // 2] * 4, group=channels)
    x = normal(1, 6, 256, 64)
    attention = helper.make_node("Attention", ["x"] * 3, ["y"])
    save(folder / "Attention, 6 heads of 64 over 256 tokens", [attention], x, {}, 4 * x.size * 256)


def chains(folder: Path) -> None:
    for count in (2000, 20000):
        nodes, weights = [], {}
        for block in range(count // 4):
            x, y = f"x{block or ''}", f"x{block + 1}" if 4 * (block + 1) < count else "y"
            weights[f"w{block}"] = normal(16, 16) / 4
            nodes += [helper.make_node("MatMul", [x, f"w{block}"], [f"product{block}"]),
                      helper.make_node("Tanh", [f"product{block}"], [f"squashed{block}"]),
                      helper.make_node("Add", [x, f"squashed{block}"], [f"sum{block}"]),
                      helper.make_node("Softmax", [f"sum{block}"], [y])]
        save(folder / str(count), nodes, normal(8, 16), weights)
