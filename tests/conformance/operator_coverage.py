"""Compares the converters with ONNX's schemas and onnxruntime's kernels, and prints the tables of docs/operators.md.

Reads the JSON of `supportedOperators()` on standard input. Exits with the differences if there are any.
"""

import json
import sys
from collections import defaultdict

import onnx.defs
import onnxruntime
from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

Key = tuple[str, str]
Versions = dict[Key, set[int]]

REFUSED: dict[Key, str] = {
    ("", "ImageDecoder"): "image codecs are left to the host; decode the image and feed its pixels",
    ("ai.onnx.preview.training", "Gradient"): "onnxlens runs graphs but does not differentiate them",
}
# Versions that published models use in the default domain, though the standard does not have them.
UNOFFICIAL: Versions = {
    ("", op): {1}
    for op in ["Affine", "Crop", "DynamicSlice", "ImageScaler", "LayerNormalization", "MeanVarianceNormalization",
               "MemcpyFromHost", "MemcpyToHost", "ParametricSoftplus", "Scale", "ScaledTanh",
               "SimplifiedLayerNormalization", "ThresholdedRelu"]
}
CONTRIB = "com.microsoft"
NO_WRITER = "onnxruntime's quantisers and optimisers, its model builder and the usual exporters do not write it"
# onnxruntime's operators that have a CPU kernel and no converter.
CONTRIB_LEFT: dict[str, str] = {
    op: reason for ops, reason in {
        "BeamSearch GreedySearch Sampling WhisperBeamSearch":
            "A whole generation loop in one operator. Export the decoder alone and call it for each token",
        "BifurcationDetector NGramRepeatBlock":
            "A step of a generation loop, which only custom exports put in a graph",
        "SparseAttention":
            "Its kernel needs the past and the present in one buffer, so onnxruntime-web cannot run it either",
        "SparseToDenseMatMul": "It takes a sparse tensor, which onnxruntime-web cannot be fed either",
        "MatMulFpQ4": "Its weights are packed for AVX-512. MatMulNBits has replaced it",
        "CropAndResize": "Only tf2onnx writes it, and only when asked for this domain. Convert without that",
        "SampleOp": "An example for authors of kernels",
        "AttnLSTM ConvTransposeWithDynamicPads MaxpoolWithMask WordConvEmbedding": NO_WRITER,
        "BranchwiseRMSNorm EngramGate HyperConnectionPostMix HyperConnectionPreMix": NO_WRITER,
        "NGramHashMapping ScaledSiLU VarlenNGramHashMapping": NO_WRITER,
    }.items() for op in ops.split()
}


def standard_versions() -> Versions:
    versions: Versions = defaultdict(set)
    for schema in onnx.defs.get_all_schemas_with_history():
        versions[schema.domain, schema.name].add(schema.since_version)
    return dict(versions)


def differences(standard: Versions, converted: Versions) -> list[str]:
    found = []
    for key in sorted({*standard, *converted, *UNOFFICIAL}):
        if key[0] == CONTRIB:
            continue
        wanted = set() if key in REFUSED else standard.get(key, set()) | UNOFFICIAL.get(key, set())
        listed = converted.get(key, set())
        found += [f"{key}: version {version} has no converter" for version in sorted(wanted - listed)]
        found += [f"{key}: a converter lists version {version}, unexpectedly" for version in sorted(listed - wanted)]
    return found


def contrib_with_cpu_kernels() -> set[str]:
    return {kernel.op_name for kernel in get_all_opkernel_def()
            if kernel.domain == CONTRIB and kernel.provider == "CPUExecutionProvider"}


def contrib_differences(converted: Versions) -> list[str]:
    kernels, listed = contrib_with_cpu_kernels(), {op for domain, op in converted if domain == CONTRIB}
    return [
        *(f"{CONTRIB} {op} has neither a converter nor a reason" for op in sorted(kernels - listed - {*CONTRIB_LEFT})),
        *(f"{CONTRIB} {op} needs no reason" for op in sorted({*CONTRIB_LEFT} - (kernels - listed))),
        *(f"{CONTRIB} {op} has a converter, but no kernel to be checked against" for op in sorted(listed - kernels)),
    ]


def contrib_left() -> str:
    kernels = contrib_with_cpu_kernels()
    others = sorted({schema.name for schema in get_all_operator_schema() if schema.domain == CONTRIB} - kernels)
    return "\n\n".join([
        section(f"{CONTRIB}, not supported", "Reason", list(CONTRIB_LEFT.items())),
        f"The other {len(kernels) - len(CONTRIB_LEFT)} of the {len(kernels)} that onnxruntime "
        f"{onnxruntime.__version__} has CPU kernels for are supported. These have no CPU kernel, so onnxruntime-web's "
        f"wasm provider does not run them either; export the model for the CPU: {', '.join(others)}.",
    ])


def section(title: str, header: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"### {title}", "", f"| Operator | {header} |", "| --- | --- |"]
    return "\n".join(lines + [f"| {op} | {text} |" for op, text in sorted(rows)])


def tables(standard: Versions, converted: Versions) -> str:
    def rows(versions: Versions, domain: str) -> list[tuple[str, str]]:
        keys = [key for key in versions if key[0] == domain and key in converted]
        return [(key[1], ", ".join(map(str, sorted(versions[key])))) for key in keys]

    covered = [versions for key, versions in standard.items() if key in converted]
    parts = [
        f"{len(covered)} of the {len(standard)} operators of ONNX {onnx.__version__} are supported, "
        f"in all {sum(map(len, covered))} of their versions. A version holds from its opset until the next one listed.",
        section("Refused", "Reason", [(op, reason) for (_, op), reason in REFUSED.items()]),
    ]
    for domain in sorted({domain for domain, _ in standard}):
        parts.append(section(domain or "ai.onnx", "Versions", rows(standard, domain)))
    parts.append(section(CONTRIB, "Versions", rows(converted, CONTRIB)))
    parts.append(contrib_left())
    parts.append(section("Outside the standard, in the default domain", "Versions", rows(UNOFFICIAL, "")))
    return "\n\n".join(parts)


def main() -> None:
    converted = {(entry["domain"], entry["op"]): set(entry["versions"]) for entry in json.load(sys.stdin)}
    standard = standard_versions()
    if found := differences(standard, converted) + contrib_differences(converted):
        sys.exit("\n".join(found))
    print(tables(standard, converted))


if __name__ == "__main__":
    main()
