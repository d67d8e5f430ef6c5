// A live trace, a saved one and a record of tensors, in the one form that comparing needs.
import { quote } from '../../errors.ts';
import { Trace } from '../../trace.ts';
import type { Graph, Value } from '../../types.ts';
import { checkValue } from '../../values.ts';
import { nodesIn } from '../graphs.ts';
import type { SavedTrace } from '../trace-file.ts';
import { isTensor } from '../values.ts';
import type { TraceValues } from './types.ts';
import { structureOf } from './walk.ts';
import { type Wire, Wiring } from './wiring.ts';

/** A value as one step made it. Inputs and stored constants have no step. */
export interface Occurrence {
  wire: Wire;
  iteration?: number;
  step: number | null;
  sources: string[];
}

export class Side {
  readonly wiring = new Wiring();
  /** What is offered for comparing, in the order in which it was made. */
  readonly offered: Occurrence[] = [];
  /** Those whose values can be had. */
  inputs: Wire[] = [];
  readonly outputs: Wire[] = [];
  /** The `name_scopes` that PyTorch's dynamo exporter gives each node, by its id. */
  scopes = new Map<string, string>();
  /** Set if the model can be run again. */
  live?: Trace;
  readonly #iterations = new Map<Wire, Set<number>>();

  /** `isRecord` tells that its names are a user's, which need not be ONNX's. */
  constructor(
    readonly isRecord: boolean,
    readonly value: (wire: Wire, iteration?: number) => Promise<Value>,
  ) {}

  offer(occurrence: Occurrence): void {
    const { wire, iteration = 0 } = occurrence;
    // A damaged file could name one large value any number of times.
    if (this.has(wire, iteration)) return;
    this.#iterations.set(wire, (this.#iterations.get(wire) ?? new Set<number>()).add(iteration));
    this.offered.push(occurrence);
  }

  has(wire: Wire, iteration = 0): boolean {
    return this.#iterations.get(wire)?.has(iteration) ?? false;
  }

  iterationsOf(wire: Wire): number[] {
    return [...(this.#iterations.get(wire) ?? [])];
  }

  /** The offered wires of that name, in any graph. */
  named(name: string): Wire[] {
    return this.wiring.named(name).filter((wire) => this.#iterations.has(wire));
  }
}

export function recordSide(record: Record<string, Value>): Side {
  const side = new Side(true, ({ name }) =>
    Promise.resolve(checkValue(`the reference's ${quote(name)}`, record[name])),
  );
  for (const [name, value] of Object.entries(record)) {
    const wire = side.wiring.wire(name);
    if (isTensor(value) && Array.isArray(value.dims)) wire.dims = value.dims;
    side.offer({ wire, step: null, sources: [] });
  }
  return side;
}

type AnyTrace = TraceValues & Partial<Pick<SavedTrace, 'graphs' | 'outputs'>>;

function savedStructure({ graphs }: AnyTrace): { graph?: Graph; scopes: [string, string][] } {
  const nodes = graphs ? nodesIn(graphs.onnx) : [];
  const scopes = nodes.map(({ id, metadata }): [string, string] => [
    id,
    metadata?.['pkg.torch.onnx.name_scopes'] ?? '',
  ]);
  return { graph: graphs?.imported, scopes: scopes.filter(([, text]) => text) };
}

/** Of the inputs and stored constants, only the outputs and those that `isAsked` picks are offered. */
export async function traceSide(trace: AnyTrace, isAsked: (name: string) => boolean = () => false): Promise<Side> {
  const outputs = new Map(Object.entries(trace.outputs ?? {}));
  const placeOf = ({ graph }: Wire, iteration?: number) => ({ graph, iteration });
  const side = new Side(false, async (wire, iteration) =>
    wire.isOutput ? (outputs.get(wire.name) as Value) : trace.value(wire.name, placeOf(wire, iteration)),
  );
  const isKept = (wire: Wire, iteration?: number) => trace.has?.(wire.name, placeOf(wire, iteration)) ?? true;
  if (trace instanceof Trace) side.live = trace;
  const structure = side.live ? await structureOf(side.live) : savedStructure(trace);
  if (structure.graph) side.wiring.addGraph(structure.graph);
  side.scopes = new Map(structure.scopes);

  side.inputs = side.wiring.wires.filter((wire) => wire.op === 'Input' && !wire.graph && isKept(wire));

  for (const wire of side.wiring.wires) {
    if (!wire.node && !wire.graph && isAsked(wire.name) && isKept(wire)) side.offer({ wire, step: null, sources: [] });
  }
  for (const [index, step] of trace.steps.entries()) {
    const { op, sources, iteration } = step;
    for (const { name, graph, dims } of step.outputs.filter((output) => output.name)) {
      const wire = Object.assign(side.wiring.wire(name, graph), { dims });
      wire.node ??= sources.at(0);
      // A fused step has the name of an operator that the model lacks.
      if (sources.length === 1 || wire.op === 'Input') wire.op = op;
      if (isKept(wire, iteration)) side.offer({ wire, iteration, step: index, sources });
    }
  }
  for (const name of outputs.keys()) {
    const wire = Object.assign(side.wiring.wire(name), { isOutput: true });
    side.outputs.push(wire);
    side.offer({ wire, step: null, sources: wire.node ? [wire.node] : [] });
  }
  return side;
}
