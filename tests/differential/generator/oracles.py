"""What native onnxruntime and ONNX's reference evaluator make of a model."""
import numpy as np
from onnx.reference import ReferenceEvaluator

from zoo.cases import native_session


def results_of(open_runtime, data_sets):
    """For each data set, its outputs, or None where the runtime refuses."""
    try:
        runtime = open_runtime()
    except Exception:
        return [None] * len(data_sets)

    def run(feeds):
        try:
            outputs = [np.asarray(value) for value in runtime.run(None, {k: v.copy() for k, v in feeds.items()})]
            return [value.astype(object) if value.dtype.kind == "U" else value for value in outputs]
        except Exception:
            return None

    return [run(feeds) for feeds in data_sets]


def ask_oracles(model, data_sets):
    """For each data set, the outputs by oracle."""
    native = results_of(lambda: native_session(model.SerializeToString(), optimize=False), data_sets)
    reference = results_of(lambda: ReferenceEvaluator(model), data_sets)
    return [{name: outputs for name, outputs in zip(("output", "reference"), pair) if outputs is not None}
            for pair in zip(native, reference)]
