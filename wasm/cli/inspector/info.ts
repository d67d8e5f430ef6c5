import { type Command } from 'commander';
import { formatBytes, formatCount, formatType, nodesIn } from 'onnxlens/inspect';
import type { OpenedModel } from 'onnxlens/read';
import { print, printJson, table } from '../terminal.ts';
import { costOrReason, costRows, measureCost, type Measured } from './cost.ts';
import { readFeeds } from './feeds.ts';
import {
  addCommand,
  addRunOptions,
  convertModel,
  MODEL_ARGUMENT,
  openModelAt,
  type ModelOptions,
} from './model-options.ts';

/** A Loop may never end on made-up inputs. */
const LONGEST_RUN_MS = 30_000;

async function measureRun(opened: OpenedModel, options: ModelOptions & { run: boolean }): Promise<Measured> {
  const { model } = opened;
  if (!options.run) return { cost: null };
  if (model.unsupported.length > 0) return { cost: null, costError: 'the model has unsupported operators' };
  // A mistake in the user's own inputs or dimensions is an error, where a bad guess at them is not.
  const given = (options.input ?? options.text ?? options.dim) && (await readFeeds(opened, options));
  return costOrReason(async () => {
    const { feeds } = given ?? (await readFeeds(opened, options));
    return measureCost(await convertModel(model, options), feeds, AbortSignal.timeout(LONGEST_RUN_MS));
  });
}

async function info(path: string, options: ModelOptions & { run: boolean }): Promise<void> {
  const opened = await openModelAt(path, options);
  const { model } = opened;
  const { metadata, inputs, outputs, unsupported } = model;
  const counts = new Map<string, number>();
  for (const { op, domain } of nodesIn(await model.graph())) {
    const name = domain ? `${domain}.${op}` : op;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const operators = [...counts].sort((a, b) => b[1] - a[1]);
  if (options.json) {
    printJson({
      ...metadata,
      inputs,
      outputs,
      operators: Object.fromEntries(operators),
      unsupported,
      ...(await measureRun(opened, options)),
    });
    return;
  }
  const section = (title: string, alignment: string, rows: string[][]) =>
    rows.length ? ['', title, ...table(alignment, rows).map((line) => `  ${line}`)] : [];
  print(
    table('ll', [
      ['Producer', metadata.producer || 'unknown'],
      [
        'Opsets',
        Object.entries(metadata.opsets)
          .map(([domain, version]) => `${domain || 'ai.onnx'} ${String(version)}`)
          .join(', '),
      ],
      [
        'Size',
        `${formatCount(metadata.nodeCount, 'node')}, ${formatCount(metadata.parameterCount, 'parameter')}, ${formatBytes(metadata.weightBytes)} of weights`,
      ],
    ]),
    section(
      'Properties',
      'll',
      Object.entries(metadata.properties).map(([key, text]) => [key, text.slice(0, 100)]),
    ),
    section(
      'Inputs',
      'll',
      inputs.map((input) => [input.name, formatType(input)]),
    ),
    section(
      'Outputs',
      'll',
      outputs.map((output) => [output.name, formatType(output)]),
    ),
    section(
      'Operators',
      'lr',
      operators.map(([op, count]) => [op, String(count)]),
    ),
    section(
      'Unsupported',
      'lll',
      unsupported.map(({ op, nodes, reason }) => [op, formatCount(nodes.length, 'node'), reason]),
    ),
  );
  // This takes a while, so the rest is printed first.
  print(section('One run', 'lr', costRows(await measureRun(opened, options))));
}

export function addInfoCommand(parent: Command): void {
  const description = "list a model's inputs, outputs and operators, any that are unsupported, and the cost of a run";
  addRunOptions(addCommand(parent, 'info', description, 'model.onnx', 'model.onnx --dim sequence=128'))
    .argument('<model>', MODEL_ARGUMENT)
    .option('--no-run', 'only read the file, and leave out the cost of a run')
    .action(info);
}
