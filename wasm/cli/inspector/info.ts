import { type Command } from 'commander';
import { formatBytes, formatCount, formatType, nodesIn } from 'onnxlens/inspect';
import { print, printJson, table } from '../terminal.ts';
import { addCommand, loadModel, type ModelOptions } from './model-options.ts';

async function info(path: string, { json }: ModelOptions): Promise<void> {
  const model = await loadModel(path);
  const { metadata, inputs, outputs, unsupported } = model;
  const counts = new Map<string, number>();
  for (const { op, domain } of nodesIn(await model.graph())) {
    const name = domain ? `${domain}.${op}` : op;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const operators = [...counts].sort((a, b) => b[1] - a[1]);
  if (json) {
    printJson({ ...metadata, inputs, outputs, operators: Object.fromEntries(operators), unsupported });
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
}

export function addInfoCommand(parent: Command): void {
  addCommand(parent, 'info', "list a model's inputs, outputs and operators, and any that are unsupported", 'model.onnx')
    .argument('<model>', 'an .onnx file or URL')
    .option('--json', 'print the result as JSON')
    .action(info);
}
