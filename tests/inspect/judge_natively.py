"""Usage: python judge_natively.py FOLDER...

Runs backend-test folders in onnxruntime, by the rules in their data.json, and fails if one does not pass.
"""
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from zoo.cases import native_session, recorded_feeds

for folder in map(Path, sys.argv[1:]):
    onnx.checker.check_model(folder / "model.onnx")
    rules = json.loads((folder / "data.json").read_text())
    results = native_session(folder / "model.onnx").run(None, recorded_feeds(folder)[0])
    for index, actual in enumerate(results):
        expected = numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/output_{index}.pb"))
        np.testing.assert_allclose(actual, expected, **rules, err_msg=str(folder), strict=True)
    print(folder.name, "passes")
