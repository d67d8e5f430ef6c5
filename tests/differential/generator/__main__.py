"""Usage: python -m generator FOLDER SEED CASES [NAME...]. Writes CASES folders for each operator version and chain."""
import sys
import warnings
from multiprocessing import RawValue, get_context
from pathlib import Path

import onnx
import onnxruntime

from zoo.cases import write_values

# Importing these registers their recipes.
from . import chains, classic, elementwise, movement, reductions, sequential, spatial  # noqa: F401
from . import contrib, contrib_attention, contrib_layers, contrib_quantised  # noqa: F401
from .case import CHAINS, OPERATORS, Case
from .oracles import ask_oracles

# A chain has far more variants than one operator.
CHAIN_WEIGHT = 4


def write_case(folder, recipe, name, opset):
    case = Case(folder.name)
    case.start(name, opset)
    recipe(case)
    model = case.model()
    answers = ask_oracles(model, case.data_sets)
    names = [output.name for output in model.graph.output]
    for index, (feeds, answer) in enumerate(zip(case.data_sets, answers)):
        if not answer:
            break
        folder.mkdir(exist_ok=True)
        write_values(folder / f"test_data_set_{index}", "input", feeds)
        for oracle, outputs in answer.items():
            write_values(folder / f"test_data_set_{index}", oracle, dict(zip(names, outputs)))
    if folder.exists():
        onnx.save(model, folder / "model.onnx")
        (folder / "model.txt").write_text(onnx.printer.to_text(model))
        if case.rounds_inside:
            (folder / "rounds_inside").touch()


def write_cases(cases):
    """In a child process, since onnxruntime crashes on a few valid models. Such a case is left out."""
    position = RawValue("i", 0)

    def write_the_rest():
        while position.value < len(cases):
            position.value += 1
            write_case(*cases[position.value - 1])

    while position.value < len(cases):
        child = get_context("fork").Process(target=write_the_rest)
        child.start()
        child.join()
        if child.exitcode > 0:
            sys.exit(f"The recipe failed on {cases[position.value - 1][0].name}")


def main(folder, seed, count, *wanted):
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    work = [(OPERATORS[schema.name], schema.name, schema.since_version, int(count))
            for schema in onnx.defs.get_all_schemas_with_history() if not schema.domain and schema.name in OPERATORS]
    work += [(recipe, name, opset, int(count) * CHAIN_WEIGHT) for name, (recipe, opsets) in CHAINS.items()
             for opset in opsets]
    if unknown := set(wanted) - {*OPERATORS, *CHAINS}:
        sys.exit(f"No recipe for {', '.join(unknown)}. There are: {', '.join(sorted({*OPERATORS, *CHAINS}))}")
    write_cases([(Path(folder) / f"{name}-{opset}-{seed}-{index}", recipe, name, opset)
                 for recipe, name, opset, cases in work if name in wanted or not wanted for index in range(cases)])


main(*sys.argv[1:])
