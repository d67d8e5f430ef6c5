// Finds a value in a trace file as `trace.value` finds it in the run, and says why one is not there.
import { invalidInput, quote } from '../errors.ts';
import type { ValueId } from '../types.ts';
import { formatCount, formatNames } from './format.ts';
import { graphsIn } from './graphs.ts';
import { isConstant, runsOfGraphs, valueKey } from './identity.ts';
import type { StoredValue } from './stored-values.ts';
import type { Header } from './trace-header.ts';

const ADVICE = 'open the model and give it this file as input';

export class SavedValues {
  readonly #header: Header;
  readonly #stored: Map<string, StoredValue>;
  readonly #runs: Map<string, number>;
  /** By name, the ids of the graphs that define it. */
  readonly #owners = new Map<string, Set<string>>();
  /** The keys of the values that steps show, at iteration 0. */
  readonly #shown = new Set<string>();

  constructor(header: Header) {
    this.#header = header;
    this.#stored = new Map(header.values.map((entry) => [valueKey(entry), entry.value]));
    this.#runs = runsOfGraphs(header.steps);
    const results = header.steps.flatMap(({ outputs }) => outputs);
    for (const result of results) this.#shown.add(valueKey(result));
    for (const { name, graph = '' } of [...this.#declared(), ...results, ...header.values])
      this.#owners.set(name, (this.#owners.get(name) ?? new Set<string>()).add(graph));
  }

  has(id: ValueId): boolean {
    const graphs = this.#candidates(id);
    return graphs.length === 1 && this.#find({ ...id, graph: graphs[0] }) !== undefined;
  }

  get(id: ValueId): StoredValue {
    const { name } = id;
    const graphs = this.#candidates(id);
    if (graphs.length > 1) {
      const count = formatCount(graphs.length, 'value');
      throw invalidInput(
        `${quote(name)} is the name of ${count}; say which with the option graph: ${formatNames(graphs)}`,
      );
    }
    const stored = this.#find({ ...id, graph: graphs.at(0) });
    if (stored !== undefined) return stored;
    const cause = this.#isFusedAway({ name, graph: graphs.at(0) }) ? ', which is fused: it lies inside a step' : '';
    throw invalidInput(`${quote(name)} was not kept in this trace file${cause}. To compute it, ${ADVICE}`);
  }

  lacks(): string[] {
    const { steps, truncated } = this.#header;
    const fusedAway = this.#declared().filter((id) => this.#isFusedAway(id) && !this.has(id));
    const results = steps.flatMap(({ outputs, iteration }) =>
      outputs.map(({ name, graph }) => ({ name, graph, iteration })),
    );
    const leftOut = results.filter((id) => id.name && !this.has(id));
    return [
      fusedAway.length > 0 &&
        `This trace is fused, so it lacks ${formatCount(fusedAway.length, 'value')} inside its steps. For those, ${ADVICE}.`,
      leftOut.length > 0 &&
        `It lacks ${formatCount(leftOut.length, 'tensor')} beyond its budget or late in a Loop. For those, ${ADVICE}.`,
      truncated && 'It lacks the later steps of a long Loop.',
    ].filter((sentence) => sentence !== false);
  }

  #declared(): ValueId[] {
    return graphsIn(this.#header.graphs.onnx).flatMap(({ id: graph, values }) =>
      values.map(({ id: name }) => ({ name, graph })),
    );
  }

  #candidates({ name, graph }: ValueId): string[] {
    if (graph !== undefined) return [graph];
    const owners = [...(this.#owners.get(name) ?? [])];
    if (owners.includes('')) return [''];
    const ran = owners.filter((owner) => this.#runs.has(owner));
    return ran.length > 0 ? ran : owners;
  }

  #find(id: ValueId): StoredValue | undefined {
    return this.#stored.get(valueKey(isConstant(this.#header.graphs.onnx, id) ? { ...id, iteration: 0 } : id));
  }

  #isFusedAway(id: ValueId): boolean {
    const { name, graph = '' } = id;
    if (!this.#header.fused || !this.#runs.has(graph) || !this.#owners.get(name)?.has(graph)) return false;
    return !isConstant(this.#header.graphs.onnx, id) && !this.#shown.has(valueKey(id));
  }
}
