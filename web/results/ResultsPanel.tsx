import { formatCount, formatTime, totalTime } from 'onnxlens/inspect';
import { program } from '../state/model.ts';
import { results } from '../state/results.ts';
import { run, timeFused } from '../state/run.ts';
import { resultsTab } from '../state/view.ts';
import { Checkbox, Segments } from '../ui/controls.tsx';
import { Splitter } from '../ui/Splitter.tsx';
import { Compare, CompareControls } from './Compare.tsx';
import { Conclusion } from './Conclusion.tsx';
import { Operators, selectStep, TimeSplit } from './Operators.tsx';
import { OutOfDate } from './OutOfDate.tsx';

function Summary() {
  if (!results.value) return null;
  const { steps, firstNaN, truncated } = results.value.trace;
  return (
    <>
      <span role="status">
        <b>{formatTime(totalTime(steps))}</b>{' '}
        <span class="muted">
          in {truncated && 'the first '}
          {formatCount(steps.length, results.value.fused ? 'fused step' : 'step')}
        </span>
      </span>
      {firstNaN && (
        <button
          type="button"
          class="alarm"
          onClick={() => {
            selectStep(firstNaN);
          }}
        >
          First NaN: {firstNaN.op}
        </button>
      )}
      <TimeSplit steps={steps} />
      {program.value && (
        <span onChange={run}>
          <Checkbox
            label="Fused"
            state={timeFused}
            hint="Time the optimised program, in place of each ONNX node alone"
          />
        </span>
      )}
    </>
  );
}

export function ResultsPanel() {
  const isComparing = resultsTab.value === 'compare';
  const tabs = {
    operators: 'Operators',
    cost: 'Cost',
    compare: 'Compare',
  };
  const operators = results.value ? (
    <Operators steps={results.value.trace.steps} showsCost={resultsTab.value === 'cost'} />
  ) : (
    <p class="empty">
      {program.value ? 'Press Run to see each operator’s time, shape and range of values.' : 'No results.'}
    </p>
  );
  return (
    <section class={results.value || isComparing ? 'results' : 'results idle'} aria-label="Results" tabIndex={-1}>
      <Splitter name="results" label="the results" edge="top" />
      <div class="toolbar">
        <Segments
          label="Results"
          options={tabs}
          value={resultsTab.value}
          onChange={(tab) => (resultsTab.value = tab)}
        />
        <OutOfDate />
        {isComparing ? <CompareControls /> : <Summary />}
      </div>
      <Conclusion />
      {isComparing ? <Compare /> : operators}
    </section>
  );
}
