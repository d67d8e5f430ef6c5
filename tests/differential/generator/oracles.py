"""What native onnxruntime and ONNX's reference evaluator make of a model."""
import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

from zoo.cases import native_session

# Where the reference evaluator departs from the specification, it is not asked. By operator: (opset, attributes).
REFERENCE_FAULTS = {
    # Ignores that the old versions flatten the trailing axes.
    **dict.fromkeys(["Softmax", "LogSoftmax", "Hardmax"], lambda opset, given: opset < 13),
    # Counts the padding in the first version.
    "AveragePool": lambda opset, given: opset < 7 and ("pads" in given or "auto_pad" in given),
    # Mixes up the order of the pads.
    "MaxPool": lambda opset, given: "pads" in given or "auto_pad" in given,
    # Rescales a window that overhangs.
    "LpPool": lambda opset, given: given.get("ceil_mode"),
    # Leaves out the absolute value.
    "LpNormalization": lambda opset, given: given.get("p") == 1,
    # Takes the later version's defaults.
    "Selu": lambda opset, given: opset < 6,
    # Takes an index that is out of range modulo the depth.
    "OneHot": lambda opset, given: True,
    # Joins scan outputs along their first axis, not a new one.
    "Loop": lambda opset, given: True,
    # Pad as for SAME.
    **dict.fromkeys(["Conv", "ConvInteger", "QLinearConv"], lambda opset, given: given.get("auto_pad") == b"VALID"),
    # Pools the last two axes whatever the rank.
    "GlobalMaxPool": lambda opset, given: True,
    # Not wrong, but take seconds a case.
    **dict.fromkeys(["DeformConv", "GridSample"], lambda opset, given: True),
}


def meets_reference_fault(graph, opset):
    def faulty(node):
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        if node.op_type in REFERENCE_FAULTS and REFERENCE_FAULTS[node.op_type](opset, given):
            return True
        return any(meets_reference_fault(attribute.g, opset) for attribute in node.attribute)

    return any(map(faulty, graph.node))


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
    reference = [None] * len(data_sets)
    if not meets_reference_fault(model.graph, model.opset_import[0].version):
        reference = results_of(lambda: ReferenceEvaluator(model), data_sets)
    return [{name: outputs for name, outputs in zip(("output", "reference"), pair) if outputs is not None}
            for pair in zip(native, reference)]
