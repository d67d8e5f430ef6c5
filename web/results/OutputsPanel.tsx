import { elementCount, formatType, isTensor } from 'onnxlens/inspect';
import { opened } from '../state/model.ts';
import { results } from '../state/results.ts';
import { TopValues } from '../tensor/TopValues.tsx';
import { ValueLink } from '../tensor/ValueLink.tsx';

export function OutputsPanel() {
  const values = results.value?.trace.outputs;
  const declared = opened.value?.model?.outputs ?? [];
  const names = values ? Object.keys(values) : declared.map(({ name }) => name);
  return (
    <section aria-labelledby="outputs-title">
      <h2 id="outputs-title">Outputs</h2>
      {names.map((name) => {
        const value = values?.[name];
        const type = isTensor(value) ? value : declared.find((output) => output.name === name);
        const isVector = isTensor(value) && value.type !== 'string' && elementCount(value.dims) === (value.dims.at(-1) ?? 1);
        return (
          <div class="card" key={name}>
            <ValueLink name={name} detail={type ? formatType(type) : ''} />
            {isVector && <TopValues tensor={value} count={5} label={`Largest values of ${name}`} />}
          </div>
        );
      })}
    </section>
  );
}
