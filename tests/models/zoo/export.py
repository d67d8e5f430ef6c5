"""Both of PyTorch's exporters behind one call."""
from pathlib import Path

import torch

from .cases import Feeds, record


def export(folder: Path, module: torch.nn.Module, exporter: str, data_sets: list[Feeds], outputs: list[str],
           free_axes: list[str]) -> None:
    """`exporter` is `torchscript` or `dynamo`. `free_axes` names the leading axes of every input that may vary."""
    # The newer exporter fixes an axis whose example has size 1.
    example = max(data_sets, key=lambda feeds: len(next(iter(feeds.values()))))
    axes = dict(enumerate(free_axes))
    dynamo = exporter == "dynamo"
    torch.onnx.export(
        module.eval(),
        tuple(torch.tensor(array) for array in example.values()),
        folder / "model.onnx",
        input_names=list(example),
        output_names=outputs,
        dynamo=dynamo,
        external_data=False,
        verbose=False,
        opset_version=None if dynamo else 17,
        dynamic_shapes=[axes] * len(example) if dynamo and axes else None,
        dynamic_axes=None if dynamo else dict.fromkeys(example, axes),
    )
    record(folder, data_sets)
