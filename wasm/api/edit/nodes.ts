// Making and reading nodes, their attributes, and the declarations around them.
import type { Dim, ElementType } from 'onnxlens';
import { typeNumber } from '../elements.ts';
import {
  attributeTypes,
  type AttributeProto,
  type GraphProto,
  type ModelProto,
  type NodeProto,
  type TensorProto,
  type ValueInfoProto,
} from './proto/messages.ts';
import { emptyMessage } from './proto/schema.ts';

/** A bare number is an integer. */
export type AttributeValue = number | readonly number[] | string | { float: number } | TensorProto;

function attributeFields(value: AttributeValue): Partial<AttributeProto> {
  if (typeof value === 'number') return { type: attributeTypes.int, i: BigInt(value) };
  if (typeof value === 'string') return { type: attributeTypes.string, s: new TextEncoder().encode(value) };
  if ('float' in value) return { type: attributeTypes.float, f: value.float };
  if ('dataType' in value) return { type: attributeTypes.tensor, t: value };
  return { type: attributeTypes.ints, ints: value.map(BigInt) };
}

export function makeNode(
  opType: string,
  input: readonly string[],
  output: readonly string[],
  options: { name?: string; domain?: string; attributes?: Record<string, AttributeValue> } = {},
): NodeProto {
  const attribute = Object.entries(options.attributes ?? {}).map(([name, value]) => ({
    ...emptyMessage('attribute'),
    name,
    ...attributeFields(value),
  }));
  return { opType, input: [...input], output: [...output], name: options.name, domain: options.domain, attribute };
}

export function attributeOf(node: NodeProto, name: string): AttributeProto | undefined {
  return node.attribute.find((attribute) => attribute.name === name);
}

export function intAttribute(node: NodeProto, name: string, fallback: number): number {
  const attribute = attributeOf(node, name);
  // Writers that follow proto3 leave a zero out.
  return attribute ? Number(attribute.i ?? 0) : fallback;
}

export function subgraphsOf(node: NodeProto): GraphProto[] {
  return node.attribute.flatMap(({ g, graphs }) => (g ? [g, ...graphs] : graphs));
}

/** The default domain has two spellings. */
export function plainDomain(domain = ''): string {
  return domain === 'ai.onnx' ? '' : domain;
}

/** Whether the node is of ONNX's default domain and, if one is named, of that type. */
export function isStandard(node: NodeProto, opType = node.opType): boolean {
  return node.opType === opType && plainDomain(node.domain) === '';
}

export function makeValueInfo(name: string, type: ElementType, dims: readonly Dim[] | null): ValueInfoProto {
  const dim = dims?.map((size) =>
    size === null ? {} : typeof size === 'number' ? { dimValue: size } : { dimParam: size },
  );
  return { name, type: { tensorType: { elemType: typeNumber(type), shape: dim && { dim } } } };
}

export function opsetOf(proto: ModelProto, domain = ''): number | undefined {
  return proto.opsetImport.find((opset) => plainDomain(opset.domain) === domain)?.version;
}

/** A domain that the model imports already keeps its version. */
export function importOpset(proto: ModelProto, domain: string, version: number): void {
  if (opsetOf(proto, domain) === undefined) proto.opsetImport.push({ domain, version });
}
