import { Option, type Command } from 'commander';
import type { PassReport } from 'onnxlens';
import type { Stage } from 'onnxlens/inspect';
import { note, print, printJson, table } from '../terminal.ts';
import { addCommand, addConvertOptions, loadModel, MODEL_ARGUMENT, type ModelOptions } from './model-options.ts';

interface IrOptions extends ModelOptions {
  stage: Stage;
  after?: string;
  passes?: boolean;
}

function printPasses(passes: PassReport[]): void {
  const rows = passes.map(({ name, nodes, rules }) => {
    const applied = Object.entries(rules).filter(([, times]) => times > 0);
    return [name, String(nodes), applied.map(([rule, times]) => `${rule} ${String(times)}`).join(', ')];
  });
  print(table('lrl', [['Pass', 'Nodes after', 'Rules applied'], ...rows]));
}

async function ir(
  path: string,
  { stage, after, passes, dim, opset, dialect, json, variant }: IrOptions,
): Promise<void> {
  const program = await (await loadModel(path, { variant })).convert({ dims: dim, opset, dialect });
  for (const warning of program.warnings) note(`Warning: ${warning}`);
  if (passes) (json ? printJson : printPasses)(await program.passes());
  else if (json) printJson(await program.graph({ stage, after }));
  else print((await program.ir({ stage, after })).trimEnd().split('\n'));
}

export function addIrCommand(parent: Command): void {
  const summary = 'print the IR of a model, with types and shapes';
  addConvertOptions(addCommand(parent, 'ir', summary, 'model.onnx --dim batch=1 --stage imported'))
    .argument('<model>', MODEL_ARGUMENT)
    .addOption(
      new Option('--stage <stage>', 'before or after optimisation')
        .choices(['imported', 'optimized'])
        .default('optimized'),
    )
    .addOption(new Option('--after <pass>', 'the IR after this pass of the optimiser').conflicts('stage'))
    .addOption(new Option('--passes', 'list the passes, and how often each rule applied').conflicts(['stage', 'after']))
    .action(ir);
}
