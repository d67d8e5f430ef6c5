"""timm's trained ResNet-18, written out as ONNX from its weights so that the quick tests need no PyTorch."""
import json
import shutil
from pathlib import Path
from typing import Any

import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from .cases import record, record_every_value
from .samples import PHOTOGRAPHS, photograph_path, photographs


class Network:
    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        self.nodes: list[onnx.NodeProto] = []

    def add(self, op: str, name: str, inputs: list[str], **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [f"{name}.out"], name, **attributes))
        return f"{name}.out"

    def conv_norm(self, x: str, conv: str, norm: str, stride: int = 1) -> str:
        size = self.weights[f"{conv}.weight"].shape[-1]
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        x = self.add("Conv", conv, [x, f"{conv}.weight"], **window)
        parameters = [f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
        return self.add("BatchNormalization", norm, [x, *parameters])

    def block(self, x: str, name: str) -> str:
        shrinks = f"{name}.downsample.0.weight" in self.weights
        y = self.add("Relu", f"{name}.act1", [self.conv_norm(x, f"{name}.conv1", f"{name}.bn1", 2 if shrinks else 1)])
        y = self.conv_norm(y, f"{name}.conv2", f"{name}.bn2")
        if shrinks:
            x = self.conv_norm(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        return self.add("Relu", f"{name}.act2", [self.add("Add", f"{name}.add", [y, x])])

    def model(self) -> onnx.ModelProto:
        x = self.add("Relu", "act1", [self.conv_norm("image", "conv1", "bn1", 2)])
        x = self.add("MaxPool", "maxpool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in range(1, 5):
            x = self.block(self.block(x, f"layer{stage}.0"), f"layer{stage}.1")
        x = self.add("Flatten", "flatten", [self.add("GlobalAveragePool", "global_pool", [x])])
        self.nodes.append(helper.make_node("Gemm", [x, "fc.weight", "fc.bias"], ["logits"], "fc", transB=1))
        used = [name for node in self.nodes for name in node.input if name in self.weights]
        graph = helper.make_graph(
            self.nodes,
            "resnet18",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 224, 224])],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1000])],
            [numpy_helper.from_array(self.weights[name], name) for name in used],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def build(folder: Path) -> None:
    onnx.save(Network().model(), folder / "model.onnx")
    labels = json.loads(Path(hf_hub_download("microsoft/resnet-50", "config.json")).read_text())["id2label"]
    (folder / "labels.json").write_text(json.dumps([labels[str(index)] for index in range(1000)]))
    shutil.copy(photograph_path(PHOTOGRAPHS[0]), folder / "photograph.png")
    record(folder, [{"image": photographs(count)} for count in (1, 3)])
    record_every_value(folder, {"image": photographs()})
