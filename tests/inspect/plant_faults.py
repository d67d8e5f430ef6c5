"""Usage: python plant_faults.py FOLDER SEED COUNT

Writes COUNT folders, each with a float model, its inputs, and a copy that has one fault: as it is, or as onnxruntime's
tools quantise it. cases.json says which node was spoilt.
"""
import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

Array = NDArray[Any]
FORMS = ["float", "dynamic", "qdq"]
FAULTS = ["scale", "bias", "attribute"]
IMAGE = [1, 3, 16, 16]
CHANNELS = 16
# A wrong value for an attribute that leaves every shape as it was.
WRONG_ATTRIBUTES = {"Conv": ("pads", [0, 0, 2, 2]), "LeakyRelu": ("alpha", 0.6), "Softmax": ("axis", 1),
                    "LayerNormalization": ("epsilon", 1.0)}


class Network:
    """Residual convolutions, then attention over their pixels, then a classifier."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}{len(self.nodes):02}"
        self.nodes.append(helper.make_node(op, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def store(self, array: Array) -> str:
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights):02}"))
        return self.weights[-1].name

    def normal(self, deviation: float, *dims: int, mean: float = 0) -> str:
        return self.store(self.random.normal(mean, deviation, dims).astype(np.float32))

    def conv(self, x: str, channels: int = CHANNELS) -> str:
        weight = self.normal((channels * 9) ** -0.5, CHANNELS, channels, 3, 3)
        return self.add("Conv", x, weight, self.normal(0.1, CHANNELS), pads=[1, 1, 1, 1])

    def project(self, x: str) -> str:
        return self.add("MatMul", x, self.normal(CHANNELS ** -0.5, CHANNELS, CHANNELS))

    def build(self) -> onnx.ModelProto:
        x = self.add("Relu", self.conv("image", IMAGE[1]))
        for _ in range(3):
            inner = self.conv(self.add("LeakyRelu", self.conv(x), alpha=0.1))
            x = self.add("Relu", self.add("Add", x, inner))
        x = self.add("MaxPool", x, kernel_shape=[4, 4], strides=[4, 4])
        x = self.add("Transpose", self.add("Reshape", x, self.store(np.array([1, CHANNELS, -1]))), perm=[0, 2, 1])
        x = self.add("LayerNormalization", x, self.normal(0.1, CHANNELS, mean=1), self.normal(0.1, CHANNELS))
        scores = self.add("MatMul", self.project(x), self.add("Transpose", self.project(x), perm=[0, 2, 1]))
        weights = self.add("Softmax", self.add("Mul", scores, self.store(np.array(0.25, np.float32))), axis=-1)
        x = self.add("Flatten", self.add("Add", x, self.add("MatMul", weights, self.project(x))))
        y = self.add("Gemm", x, self.normal(1 / 16, CHANNELS * 16, 10), self.normal(0.1, 10))
        image, logits = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, dims)
                         for name, dims in [("image", IMAGE), (y, [1, 10])])
        graph = helper.make_graph(self.nodes, "network", [image], [logits], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


class Samples:
    def __init__(self, images: list[Array]) -> None:
        self.feeds = iter([{"image": image} for image in images])

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)


def convert(original: Path, target: Path, form: str, images: list[Array]) -> onnx.ModelProto:
    if form == "dynamic":
        quantization.quantize_dynamic(original, target, weight_type=quantization.QuantType.QUInt8)
    elif form == "qdq":
        quantization.quantize_static(original, target, Samples(images), per_channel=True)
    elif form == "qlinear":
        quantization.quantize_static(original, target, Samples(images), quantization.QuantFormat.QOperator)
    return onnx.load(original if form == "float" else target)


def change_weight(model: onnx.ModelProto, names: list[str], change: Callable[[Array], Array]) -> None:
    """Changes the first of these initializers that the model has."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    tensor = next(stored[name] for name in names if name in stored)
    array = numpy_helper.to_array(tensor)
    tensor.CopyFrom(numpy_helper.from_array(np.asarray(change(array), array.dtype), tensor.name))


def plant(model: onnx.ModelProto, network: Network, fault: str) -> str:
    """Returns the name that the spoilt node has in the float model. The quantisers only add to it."""
    stored = {tensor.name for tensor in network.weights}
    fits = {
        "scale": lambda node: node.op_type in ("Conv", "MatMul", "Gemm") and node.input[1] in stored,
        "bias": lambda node: node.op_type in ("Conv", "Gemm"),
        "attribute": lambda node: node.op_type in WRONG_ATTRIBUTES,
    }[fault]
    candidates = [node for node in network.nodes if fits(node)]
    node = candidates[network.random.integers(len(candidates))]
    if fault == "scale":
        change_weight(model, [f"{node.input[1]}_scale", node.input[1]], lambda weight: weight * 1.3)
    elif fault == "bias":
        change_weight(model, [f"{node.input[2]}_quantized", node.input[2]], lambda bias: bias * -2)
    else:
        name, value = WRONG_ATTRIBUTES[node.op_type]
        spoilt = next(each for each in model.graph.node if each.name in (node.name, f"{node.name}_quant"))
        others = [attribute for attribute in spoilt.attribute if attribute.name != name]
        del spoilt.attribute[:]
        spoilt.attribute.extend([*others, helper.make_attribute(name, value)])
    return str(node.name)


def write_case(folder: Path, random: np.random.Generator, form: str, fault: str) -> dict[str, str]:
    folder.mkdir(parents=True)
    network = Network(random)
    onnx.save(network.build(), folder / "original.onnx")
    images = [random.normal(0, 1, IMAGE).astype(np.float32) for _ in range(8)]
    np.savez(folder / "inputs.npz", image=images[0])
    model = convert(folder / "original.onnx", folder / "sound.onnx", form, images)
    node = plant(model, network, fault)
    onnx.save(model, folder / "faulty.onnx")
    return {"folder": folder.name, "form": form, "fault": fault, "node": node}


def main(folder: Path, seed: int, count: int) -> None:
    logging.disable(logging.WARNING)
    kinds = [(FORMS[index % 3], FAULTS[index // 3 % 3]) for index in range(count)] + [("qlinear", "scale")]
    cases = [write_case(folder / str(index), np.random.default_rng([seed, index]), *kind)
             for index, kind in enumerate(kinds)]
    (folder / "cases.json").write_text(json.dumps(cases))


main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
