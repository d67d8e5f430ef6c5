// The ONNX values of a model and which are computed from which, recovered from the IR as it was imported.
import type { Graph, GraphValue } from '../../types.ts';
import { graphsIn, nodesIn } from '../graphs.ts';

/** One ONNX value, in all its iterations. */
export interface Wire {
  name: string;
  /** Empty for the main graph. */
  graph: string;
  /** The id of the node that computes it; missing for an input or a stored constant. */
  node?: string;
  op: string;
  reads: Wire[];
  readers: Wire[];
  /** Whether it is the same whatever the inputs are. */
  isConstant: boolean;
  isOutput: boolean;
  /** Whether its node draws random numbers. */
  isRandom?: boolean;
  dims?: readonly number[];
}

/** The IR operators that every random ONNX operator is lowered to. */
const RANDOM_OPERATORS = ['RandomNormal', 'RandomUniform', 'Multinomial'];

/** The wires of one side of a comparison, in the order in which they are computed. */
export class Wiring {
  readonly wires: Wire[] = [];
  readonly #byName = new Map<string, Wire[]>();

  /** Those of that name in any graph. */
  named(name: string): Wire[] {
    return this.#byName.get(name) ?? [];
  }

  /** Makes the wire if it is new. */
  wire(name: string, graph = ''): Wire {
    const known = this.named(name).find((wire) => wire.graph === graph);
    if (known) return known;
    const wire = { name, graph, op: 'Input', reads: [], readers: [], isConstant: false, isOutput: false };
    this.#byName.set(name, [...this.named(name), wire]);
    this.wires.push(wire);
    return wire;
  }

  addGraph(imported: Graph): void {
    const values = new Map(graphsIn(imported).flatMap((graph) => graph.values.map((value) => [value.id, value])));
    /** For each IR value, its own wire, or else the wires that it is computed from. */
    const origins = new Map<string | null, Wire[]>();
    const wireOf = (value: GraphValue | undefined) => (value?.name ? this.wire(value.name, value.graph) : undefined);
    const originsOf = (id: string | null): Wire[] => {
      const known = origins.get(id);
      if (known || id === null) return known ?? [];
      const value = values.get(id);
      const wire = wireOf(value);
      if (wire && value?.constant && !wire.node) Object.assign(wire, { op: 'Constant', isConstant: true });
      return wire ? [wire] : [];
    };
    const randomNodes = new Set(
      nodesIn(imported)
        .filter(({ op }) => RANDOM_OPERATORS.includes(op))
        .map(({ sources }) => sources.at(0)),
    );
    const add = (graph: Graph): Wire[] => {
      graph.inputs.forEach(originsOf);
      for (const { op, sources, inputs, outputs, regions } of graph.nodes) {
        const reads = [...new Set([...inputs.flatMap(originsOf), ...regions.flatMap(add)])];
        for (const id of outputs.filter((output) => output !== null)) {
          const wire = wireOf(values.get(id));
          origins.set(id, wire ? [wire] : reads);
          if (!wire) continue;
          const isRandom = randomNodes.has(sources.at(0));
          const isConstant = !isRandom && reads.every((read) => read.isConstant);
          Object.assign(wire, { node: sources.at(0), op, reads, isConstant, isRandom });
          for (const read of reads) read.readers.push(wire);
        }
      }
      return graph.outputs.flatMap(originsOf);
    };
    add(imported);
  }
}
