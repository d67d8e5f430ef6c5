"""Image models exported from PyTorch."""
from pathlib import Path

import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn

from .cases import Feeds
from .detector import Detector
from .export import export
from .samples import PHOTOGRAPHS, photographs


def image_batches(width: int = 224, height: int = 224) -> list[Feeds]:
    return [{"image": photographs(count, width, height)} for count in (1, 2)]


def from_timm(folder: Path, name: str, exporter: str) -> None:
    export(folder, timm.create_model(name, pretrained=True), exporter, image_batches(), ["logits"], ["batch"])


def calibrated(module: nn.Module) -> nn.Module:
    """Sets BatchNorm's statistics from photographs, so that random weights give activations of a realistic size."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.uniform_(layer.weight, 0.5, 1.0)
            nn.init.uniform_(layer.bias, -0.2, 0.5)
    with torch.no_grad():
        module.train()(torch.tensor(photographs(len(PHOTOGRAPHS))))
    return module


def untrained_timm(folder: Path, name: str, exporter: str) -> None:
    torch.manual_seed(0)
    module = timm.create_model(name)
    # ConvNeXt starts with its blocks scaled to almost nothing, which would hide any error inside them.
    for key, parameter in module.named_parameters():
        if key.endswith("gamma"):
            nn.init.uniform_(parameter, 0.5, 1.5)
    export(folder, calibrated(module), exporter, image_batches(), ["logits"], ["batch"])


def shufflenet(folder: Path) -> None:
    torch.manual_seed(0)
    module = calibrated(torchvision.models.shufflenet_v2_x1_0())
    export(folder, module, "torchscript", image_batches()[:1], ["logits"], [])


def detector(folder: Path) -> None:
    torch.manual_seed(0)
    export(folder, calibrated(Detector()), "torchscript", image_batches(416, 416)[:1], ["boxes", "scores"], [])


class Selected(nn.Module):
    """A transformers model that returns only some of its outputs."""

    def __init__(self, model: nn.Module, outputs: list[str]) -> None:
        super().__init__()
        self.model, self.outputs = model, outputs

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        result = self.model(image)
        return tuple(result[name] for name in self.outputs)


def from_transformers(folder: Path, name: str, exporter: str) -> None:
    config = transformers.AutoConfig.from_pretrained(name)
    config.use_pretrained_backbone = False
    model = getattr(transformers, config.architectures[0]).from_pretrained(name, config=config)
    outputs = {"vit": ["logits"], "dinov2": ["last_hidden_state"], "detr": ["logits", "pred_boxes"]}[config.model_type]
    data_sets = image_batches(480, 320) if config.model_type == "detr" else image_batches()
    export(folder, Selected(model, outputs), exporter, data_sets[:1], outputs, [])
