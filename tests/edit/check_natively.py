"""Judges edited models by onnx.checker and native onnxruntime, wherever those accept the original.

The argument is a JSON file: a list of pairs of a backend-test folder and the path of its edited model.
"""
import json
import sys
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnx
import onnxruntime


def outputs_of(model: Path, case: Path) -> list[np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    feeds = {
        each.name: onnx.numpy_helper.to_array(onnx.load_tensor(case / "test_data_set_0" / f"input_{index}.pb"))
        for index, each in enumerate(session.get_inputs())
    }
    return [np.asarray(output) for output in session.run(None, feeds)]


def attempt(work: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return work(), None
    except Exception as error:
        return None, error


def assert_same(actual: list[np.ndarray], expected: list[np.ndarray]) -> None:
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs.dtype.kind != "f":
            np.testing.assert_array_equal(ours, theirs, strict=True)
            continue
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5 * float(largest), strict=True)


def main() -> None:
    failures, compared = [], 0
    for case, edited in ((Path(a), Path(b)) for a, b in json.loads(Path(sys.argv[1]).read_text())):
        original = case / "model.onnx"
        errors = []
        if attempt(lambda: onnx.checker.check_model(original, full_check=True))[1] is None:
            errors.append(attempt(lambda: onnx.checker.check_model(edited, full_check=True))[1])
        expected, refusal = attempt(lambda: outputs_of(original, case))
        if refusal is None:
            compared += 1
            errors.append(attempt(lambda: assert_same(outputs_of(edited, case), expected))[1])
        failures += [f"{case.name}: {' '.join(str(error).split())[:300]}" for error in errors if error]
    print(json.dumps({"failures": failures, "compared": compared}))


if __name__ == "__main__":
    main()
