"""Writes data sets in the layout of ONNX's backend tests, with native onnxruntime as the oracle."""
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import numpy_helper

Array = NDArray[Any]
Feeds = dict[str, Array]


def native_session(model: Path | bytes, optimize: bool = True) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Without this, 8-bit products saturate on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_by_name(session: ort.InferenceSession, feeds: Feeds) -> Feeds:
    wanted = {info.name: feeds[info.name] for info in session.get_inputs()}
    return {info.name: value for info, value in zip(session.get_outputs(), session.run(None, wanted))}


def to_map(scores: dict[Any, float]) -> onnx.MapProto:
    values = numpy_helper.from_list([np.array(score, np.float32) for score in scores.values()])
    if isinstance(next(iter(scores)), str):
        return onnx.MapProto(key_type=onnx.TensorProto.STRING, string_keys=map(str.encode, scores), values=values)
    return onnx.MapProto(key_type=onnx.TensorProto.INT64, keys=scores, values=values)


def serialize(name: str, value: Array | list[dict[Any, float]]) -> bytes:
    if isinstance(value, np.ndarray):
        return bytes(numpy_helper.from_array(value, name).SerializeToString())
    sequence = onnx.SequenceProto(name=name, elem_type=onnx.SequenceProto.MAP, map_values=map(to_map, value))
    return bytes(sequence.SerializeToString())


def write_values(folder: Path, prefix: str, values: Feeds) -> None:
    folder.mkdir(exist_ok=True)
    for index, (name, value) in enumerate(values.items()):
        (folder / f"{prefix}_{index}.pb").write_bytes(serialize(name, value))


def record(folder: Path, data_sets: Iterable[Feeds]) -> None:
    """The first data set is the one that the benchmark times."""
    session = native_session(folder / "model.onnx")
    for index, feeds in enumerate(data_sets):
        target = folder / f"test_data_set_{index}"
        write_values(target, "input", {info.name: feeds[info.name] for info in session.get_inputs()})
        write_values(target, "output", run_by_name(session, feeds))


def record_every_value(folder: Path, feeds: Feeds) -> None:
    """A data set named `every_value` whose outputs are the results of all nodes."""
    model = onnx.load(folder / "model.onnx")
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for node in model.graph.node for name in node.output)
    session = native_session(model.SerializeToString(), optimize=False)
    write_values(folder / "every_value", "input", feeds)
    write_values(folder / "every_value", "output", run_by_name(session, feeds))


def recorded_feeds(folder: Path) -> list[Feeds]:
    def read(data_set: Path) -> Feeds:
        tensors = [onnx.load_tensor(path) for path in data_set.glob("input_*.pb")]
        return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}

    return [read(data_set) for data_set in sorted(folder.glob("test_data_set_*"))]
