"""Models that onnxruntime's own tools make from another: quantised, or rewritten with its contrib operators."""
from pathlib import Path

import onnx
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.quantization.onnx_model import ONNXModel
from onnxruntime.quantization.shape_inference import quant_pre_process
from onnxruntime.transformers.optimizer import optimize_model

from .cases import Feeds, record, recorded_feeds
from .samples import PHOTOGRAPHS, photographs


def dynamic_int8(folder: Path, original: str) -> None:
    quantization.quantize_dynamic(Path(original) / "model.onnx", folder / "model.onnx", per_channel=True,
                                  reduce_range=True, weight_type=quantization.QuantType.QInt8,
                                  extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    record(folder, recorded_feeds(Path(original)))


def blocks_of_4_bits(folder: Path, original: str) -> None:
    model = ONNXModel(onnx.load(Path(original) / "model.onnx"))
    model.replace_gemm_with_matmul()
    quantizer = MatMulNBitsQuantizer(model.model, block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(str(folder / "model.onnx"))
    record(folder, recorded_feeds(Path(original)))


def normal_floats_of_4_bits(folder: Path, original: str) -> None:
    quantizer = MatMulBnb4Quantizer(onnx.load(Path(original) / "model.onnx"), MatMulBnb4Quantizer.NF4, block_size=64)
    quantizer.process()
    quantizer.model.save_model_to_file(str(folder / "model.onnx"))
    record(folder, recorded_feeds(Path(original)))


class Photographs:
    def __init__(self) -> None:
        self.images = iter(photographs(len(PHOTOGRAPHS)))

    def get_next(self) -> Feeds | None:
        image = next(self.images, None)
        return None if image is None else {"image": image[None]}


def static_qdq(folder: Path, original: str) -> None:
    folded = folder / "folded.onnx"
    quant_pre_process(Path(original) / "model.onnx", folded, skip_symbolic_shape=True)
    quantization.quantize_static(folded, folder / "model.onnx", Photographs(), per_channel=True)
    folded.unlink()
    record(folder, recorded_feeds(Path(original)))


def contrib_encoder(folder: Path, original: str) -> None:
    optimized = optimize_model(str(Path(original) / "model.onnx"), "bert", opt_level=0)
    assert optimized.get_fused_operator_statistics()["Attention"] > 0
    optimized.save_model_to_file(str(folder / "model.onnx"))
    record(folder, recorded_feeds(Path(original)))
