// Shrinks the open model to a budget. This folder and `onnxlens/edit` are fetched when the tab is first opened.
import { useComputed } from '@preact/signals';
import type { ShrinkReport } from 'onnxlens/edit';
import { formatBytes, formatCount, formatTime } from 'onnxlens/inspect';
import { opened, program } from '../state/model.ts';
import { Checkbox, Choice, FileButton, Icon, NumberField } from '../ui/controls.tsx';
import { Plot } from '../ui/Plot.tsx';
import { TaskButton } from '../ui/TaskButton.tsx';
import { palette } from '../ui/theme.ts';
import { curvePlot, formatError } from './curve-plot.ts';
import {
  budgetKind,
  budgets,
  chooseSamples,
  chooseStandard,
  curve,
  downloadShrunk,
  isOutOfDate,
  isStandard,
  samples,
  setBudget,
  shrunk,
  sizeFor,
  startShrinking,
} from './state.ts';
import { Weights } from './Weights.tsx';

export function ShrinkControls() {
  if (!program.value) return null;
  const kind = budgetKind.value;
  const quarter = sizeFor((opened.value?.metadata.weightBytes ?? 0) / 4);
  return (
    <div class="shrink-controls">
      <FileButton label="Choose samples" onFiles={chooseSamples}>
        {samples.value.length > 0 ? formatCount(samples.value.length, 'sample') : 'Samples…'}
      </FileButton>
      <FileButton label="Choose a folder of samples" takes="folder" onFiles={chooseSamples}>
        Folder…
      </FileButton>
      <Choice
        label="Limit"
        options={{ tolerance: 'Error', size: 'Size' }}
        value={kind}
        onChange={(next) => {
          setBudget(next, budgets.value[next] || (next === 'size' ? quarter : 0));
        }}
      />
      <NumberField
        label={kind === 'size' ? 'MB' : '%'}
        step="any"
        value={budgets.value[kind]}
        onChange={(amount) => {
          setBudget(kind, amount);
        }}
      />
      <Checkbox label="Standard" hint="Keep to ONNX’s own operators" state={isStandard} onChange={chooseStandard} />
      <TaskButton class="primary" onClick={startShrinking}>
        Shrink model
      </TaskButton>
    </div>
  );
}

function Report({ before, after, error, bound, samples: { heldOut, generated }, notes }: ShrinkReport) {
  return (
    <div class="conclusion shrink-report">
      <div role="status" aria-label="Shrunk model" class="grow">
        {formatBytes(before.bytes)} → <b>{formatBytes(after.bytes)}</b>, with an error of <b>{formatError(error)}</b> on{' '}
        {formatCount(heldOut, generated ? 'generated input' : 'sample')}
        {heldOut > 0 && !generated && `, and likely under ${formatError(bound)} on others`}. A run:{' '}
        {formatTime(before.ms)} → <b>{formatTime(after.ms)}</b>.
        {[
          ...(isOutOfDate.value ? ['The limit or the pins have changed since. Shrink again to apply them.'] : []),
          ...notes,
        ].map((note) => (
          <p key={note} class="caution">
            {note}
          </p>
        ))}
      </div>
      <button type="button" onClick={downloadShrunk}>
        <Icon name="download" /> Download
      </button>
    </div>
  );
}

function Curve() {
  const spec = useComputed(() => {
    const report = shrunk.value?.report;
    const measured = report && { bytes: report.after.bytes, error: report.error };
    return curvePlot(curve.value, measured, palette.value, ({ bytes }) => {
      setBudget('size', sizeFor(bytes));
      startShrinking();
    });
  });
  return (
    <div class="findings">
      <span class="muted clip">Estimated error by size. Click to pick a point.</span>
      <Plot label="Error against size" spec={spec.value} />
    </div>
  );
}

export function ShrinkPanel() {
  if (!program.value) return <p class="empty">Open a model that can run, to shrink it.</p>;
  const report = shrunk.value?.report;
  if (curve.value.length === 0 && !report)
    return (
      <p class="empty">
        Store each weight in as few bits as a limit on the error or the size allows. Give a few dozen real samples:
        sentences in a .txt file, pictures, sounds, a table, .npz files or test folders. Without any, inputs are
        generated, and the error means little.
      </p>
    );
  return (
    <>
      {report && <Report {...report} />}
      <div class="comparison">
        {curve.value.length > 0 && <Curve />}
        {report ? <Weights weights={report.weights} /> : <p class="empty">Pick a point, or set another limit.</p>}
      </div>
    </>
  );
}
