import type { Tensor } from 'onnxlens';
import { elementCount, formatElement, formatType, isFloat, isTensor } from 'onnxlens/inspect';
import { opened } from '../state/model.ts';
import { results } from '../state/results.ts';
import { TopValues } from '../tensor/TopValues.tsx';
import { ValueLink } from '../tensor/ValueLink.tsx';
import { NaNCount } from './NaNCount.tsx';
import { OutOfDate } from './OutOfDate.tsx';

const LISTED = 12;

/** Scores are ranked; labels and indices are listed. */
function Preview({ name, tensor }: { name: string; tensor: Tensor }) {
  const count = elementCount(tensor.dims);
  if (isFloat(tensor.type) && count > 1)
    return <TopValues tensor={tensor} count={5} label={`Largest values of ${name}`} />;
  const first = Array.from({ length: Math.min(count, LISTED) }, (_, index) =>
    formatElement(tensor, index).slice(0, 40),
  );
  return (
    <p class="name">
      {first.join(' ')}
      {count > LISTED && ' …'}
    </p>
  );
}

export function OutputsPanel() {
  const values = results.value?.trace.outputs;
  const declared = opened.value?.model?.outputs ?? [];
  const names = values ? Object.keys(values) : declared.map(({ name }) => name);
  return (
    <section class="outputs" tabIndex={-1} aria-labelledby="outputs-title">
      <h2 id="outputs-title">Outputs</h2>
      <OutOfDate />
      {names.map((name) => {
        const value = values?.[name];
        const type = isTensor(value) ? value : declared.find((output) => output.name === name);
        const isVector = isTensor(value) && elementCount(value.dims) === (value.dims.at(-1) ?? 1);
        return (
          <div class="card" key={name}>
            <ValueLink name={name} detail={type ? formatType(type) : ''} />
            {value && <NaNCount name={name} value={value} />}
            {isVector && <Preview name={name} tensor={value} />}
          </div>
        );
      })}
    </section>
  );
}
