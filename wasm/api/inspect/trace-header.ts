// The description in a trace file. The file may come from anywhere, so every field is checked, and unknown ones are dropped.
import { checkChoice, checkEntries, checkInteger, checkList, checkText, refuse, tagOf } from '../checks.ts';
import { arrayType, checkElementType, dataLength } from '../elements.ts';
import { invalidInput } from '../errors.ts';
import type { TraceRecord } from '../trace-record.ts';
import type {
  Graph,
  GraphNode,
  GraphValue,
  ModelMetadata,
  TraceStep,
  TraceTiming,
  TraceTotals,
  ValueId,
  ValueStatistics,
} from '../types.ts';
import type { StoredValue } from './stored-values.ts';

export type Stage = 'imported' | 'optimized';

/** What a trace file says besides its tensors. */
export interface TraceDescription {
  modelName: string;
  metadata: ModelMetadata;
  graphs: Record<'onnx' | Stage, Graph>;
  ir: Record<Stage, string>;
  fused: boolean;
  truncated: boolean;
  steps: TraceStep[];
}

/** The fields that are optional came after the first release. */
export interface Header extends TraceDescription, Partial<Omit<TraceRecord, keyof TraceDescription | 'firstNaN'>> {
  /** An index into `steps`. */
  firstNaN: number | null;
  inputs: string[];
  outputs: string[];
  values: (ValueId & { value: StoredValue })[];
  dataBytes: number;
}

/** Of axes, and of regions or containers inside one another. Far above the engine's limits, which can be raised. */
const DEEPEST = 256;

type Check<Checked> = (what: string, value: unknown) => Checked;

const flag: Check<boolean> = (what, value) => checkChoice(what, value, [true, false]);
const number: Check<number> = (what, value) =>
  Number.isFinite(value) ? (value as number) : refuse(what, 'a number', value);
const size: Check<number> = (what, value) =>
  number(what, value) >= 0 ? (value as number) : refuse(what, 'zero or more', value);
const orNull =
  <Item>(check: Check<Item>): Check<Item | null> =>
  (what, value) =>
    value === null ? null : check(what, value);
const optional =
  <Item>(check: Check<Item>): Check<Item | undefined> =>
  (what, value) =>
    value === undefined ? undefined : check(what, value);
const list =
  <Item>(check: Check<Item>): Check<Item[]> =>
  (what, value) =>
    checkList(what, value, check);
const record =
  <Item>(check: Check<Item>): Check<Record<string, Item>> =>
  (what, value) =>
    Object.fromEntries(checkEntries(what, value).map(([key, item]) => [key, check(`a field of ${what}`, item)]));

const axes =
  <Item>(check: Check<Item>): Check<Item[]> =>
  (what, value) => {
    const dims = checkList(what, value, check);
    return dims.length <= DEEPEST ? dims : refuse(`the length of ${what}`, `at most ${String(DEEPEST)}`, dims.length);
  };

function fields<Checked>(checks: { [Name in keyof Checked]-?: Check<Checked[Name]> }): Check<Checked> {
  return (what, value) => {
    if (tagOf(value) !== 'Object') refuse(what, 'an object', value);
    const checked: Partial<Checked> = {};
    for (const name in checks) {
      const field = checks[name](`${what}.${name}`, (value as Checked)[name]);
      if (field !== undefined) checked[name] = field;
    }
    return checked as Checked;
  };
}

/** For a form that holds itself. */
function nested<Checked>(kind: string, check: Check<Checked>): Check<Checked> {
  let depth = 0;
  return (what, value) => {
    try {
      if (++depth > DEEPEST) throw invalidInput(`${kind} are nested too deeply`);
      return check(what, value);
    } finally {
      depth--;
    }
  };
}

/** A function, so that a bundle without the reader is without all this too. */
export function checkHeader(json: unknown): Header {
  const names = list(checkText);
  const dim = orNull((what, value) => (typeof value === 'string' ? value : size(what, value)));
  const attributeValue: Check<boolean | number | number[] | string> = (what, value) => {
    if (Array.isArray(value)) return list(number)(what, value);
    return typeof value === 'boolean' || typeof value === 'string' ? value : number(what, value);
  };
  const graphFields = {
    id: optional(checkText),
    inputs: names,
    outputs: names,
    values: list(
      fields<GraphValue>({
        id: checkText,
        name: orNull(checkText),
        graph: optional(checkText),
        constant: flag,
        type: checkText,
        dims: orNull(axes(dim)),
      }),
    ),
    nodes: list(
      fields<GraphNode>({
        id: checkText,
        op: checkText,
        domain: optional(checkText),
        name: optional(checkText),
        doc: optional(checkText),
        metadata: optional(record(checkText)),
        function: optional(checkText),
        line: optional(checkInteger),
        sources: names,
        inputs: list(orNull(checkText)),
        outputs: list(orNull(checkText)),
        attributes: record(checkText),
        attributeValues: optional(record(attributeValue)),
        regions: list(nested('regions', (what, value) => region(what, value))),
      }),
    ),
  };
  const localFunction = fields({ name: checkText, domain: checkText, ...graphFields });
  const graph = fields<Graph>({ ...graphFields, functions: optional(list(localFunction)) });
  const region: Check<GraphNode['regions'][number]> = fields({ name: checkText, ...graphFields });
  const statistics = fields<ValueStatistics>({
    name: checkText,
    graph: optional(checkText),
    type: checkText,
    dims: axes(size),
    min: orNull(number),
    max: orNull(number),
    mean: orNull(number),
    nan: checkInteger,
    inf: checkInteger,
    zeros: checkInteger,
  });
  const step = fields<TraceStep>({
    // It follows from the step's place, and is set below.
    index: () => 0,
    op: checkText,
    sources: names,
    ms: size,
    multiplyAdds: optional(size),
    weightBytes: optional(size),
    outputBytes: optional(size),
    algorithm: optional(checkText),
    graph: optional(checkText),
    iteration: optional(checkInteger),
    outputs: list(statistics),
  });

  const ranges: { offset: number; length: number }[] = [];
  const integer: Check<string> = (what, value) =>
    /^-?\d{1,20}$/.test(checkText(what, value)) ? (value as string) : refuse(what, 'an integer', value);
  const scalar: Check<StoredValue | undefined> = (what, value) => {
    const [name, check] =
      Object.entries({ integer, number: checkText, text: checkText }).find(([tag]) => tag in Object(value)) ?? [];
    return name && check ? (fields({ [name]: check })(what, value) as StoredValue) : undefined;
  };
  const pair: Check<[StoredValue, StoredValue]> = (what, value) => {
    const [key, entry] = checkList(what, value, (_, item) => item);
    return [
      scalar(`${what}[0]`, key) ?? refuse(`${what}[0]`, 'a scalar', key),
      scalar(`${what}[1]`, entry) ?? stored(`${what}[1]`, entry),
    ];
  };
  const tensor: Check<StoredValue> = (what, value) => {
    const { type, dims } = fields({ type: checkElementType, dims: axes(checkInteger) })(what, value);
    const fill = (length: number, unit = 1) => {
      if (length !== dataLength(type, dims) * unit) throw invalidInput(`the data of ${what} does not fit its shape`);
    };
    if (type === 'string') {
      const { strings } = fields({ strings: names })(what, value);
      fill(strings.length);
      return { type, dims, strings };
    }
    const range = fields<(typeof ranges)[number]>({ offset: checkInteger, length: checkInteger })(what, value);
    fill(range.length, arrayType(type).BYTES_PER_ELEMENT);
    ranges.push(range);
    return { type, dims, ...range };
  };
  const stored: Check<StoredValue> = orNull(
    nested('values', (what, value) => {
      if ('sequence' in Object(value)) return fields({ sequence: list(stored) })(what, value);
      return 'map' in Object(value) ? fields({ map: list(pair) })(what, value) : tensor(what, value);
    }),
  );

  const header = fields<Header>({
    modelName: (what, value) => checkText(what, value ?? ''),
    metadata: fields<ModelMetadata>({
      irVersion: number,
      producer: checkText,
      graphName: checkText,
      doc: checkText,
      opsets: record(number),
      properties: record(checkText),
      nodeCount: size,
      parameterCount: size,
      weightBytes: size,
    }),
    graphs: fields({ onnx: graph, imported: graph, optimized: graph }),
    ir: fields({ imported: checkText, optimized: checkText }),
    fused: flag,
    truncated: flag,
    steps: list(step),
    firstNaN: orNull(checkInteger),
    firstOverflow: optional(orNull(checkInteger)),
    firstNaNOrigin: optional(step),
    firstOverflowOrigin: optional(step),
    totals: optional(
      fields<TraceTotals>({ multiplyAdds: size, weightBytes: size, outputBytes: size, peakBytes: size }),
    ),
    timing: optional(fields<TraceTiming>({ runs: checkInteger, resolutionMs: orNull(size) })),
    inputs: names,
    outputs: names,
    values: list(
      fields<Header['values'][number]>({
        name: checkText,
        graph: optional(checkText),
        iteration: optional(checkInteger),
        value: stored,
      }),
    ),
    dataBytes: checkInteger,
  })('description', json);

  header.steps.forEach((each, index) => (each.index = index));
  for (const fault of ['firstNaN', 'firstOverflow'] as const) {
    const [index, origin] = [header[fault] ?? -1, header[`${fault}Origin`]];
    if (index >= header.steps.length) refuse(fault, 'the index of a step', index);
    if (origin) origin.index = index;
  }
  // Tensors that shared their bytes could unfold to any size.
  let end = 0;
  for (const { offset, length } of ranges.sort((a, b) => a.offset - b.offset || a.length - b.length)) {
    if (offset < end || offset + length > header.dataBytes)
      throw invalidInput('a tensor overlaps another or lies outside the data');
    end = offset + length;
  }
  return header;
}
