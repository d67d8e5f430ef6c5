"""Compares the converters with ONNX's schemas and prints the tables of docs/operators.md.

Reads the JSON of `supportedOperators()` on standard input. Exits with the differences if there are any.
"""

import json
import sys
from collections import defaultdict

import onnx.defs

Key = tuple[str, str]
Versions = dict[Key, set[int]]

REFUSED: dict[Key, str] = {
    ("", "ImageDecoder"): "image codecs are left to the host; decode the image and feed its pixels",
    ("ai.onnx.preview.training", "Gradient"): "onnxlens runs graphs but does not differentiate them",
}
# Versions that published models use in the default domain, though the standard does not have them.
UNOFFICIAL: Versions = {
    ("", op): {1}
    for op in ["Affine", "Crop", "DynamicSlice", "ImageScaler", "LayerNormalization", "ParametricSoftplus",
               "ScaledTanh", "SimplifiedLayerNormalization", "ThresholdedRelu"]
}
CONTRIB = "com.microsoft"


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
    parts.append(section("Outside the standard, in the default domain", "Versions", rows(UNOFFICIAL, "")))
    return "\n\n".join(parts)


def main() -> None:
    converted = {(entry["domain"], entry["op"]): set(entry["versions"]) for entry in json.load(sys.stdin)}
    standard = standard_versions()
    if found := differences(standard, converted):
        sys.exit("\n".join(found))
    print(tables(standard, converted))


if __name__ == "__main__":
    main()
