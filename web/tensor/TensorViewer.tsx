import { signal } from '@preact/signals';
import type { Tensor, Value } from 'onnxlens';
import {
  elementCount,
  formatNumber,
  formatType,
  isTensor,
  safeFileName,
  statisticsOf,
  tensorsIn,
  writeNpy,
  type Statistics,
} from 'onnxlens/inspect';
import { useCallback, useState } from 'preact/hooks';
import { download } from '../state/export.ts';
import { feeds } from '../state/inputs.ts';
import { graphs, opened } from '../state/model.ts';
import { iterationsByValue, results } from '../state/results.ts';
import { inspected } from '../state/selection.ts';
import { Facts, Icon, NumberField, Segments } from '../ui/controls.tsx';
import { useAsync } from '../ui/use-async.ts';
import { Grid } from './Grid.tsx';
import { Histogram } from './Histogram.tsx';
import { Maps } from './Maps.tsx';
import { TopValues } from './TopValues.tsx';

const TABS = { maps: 'Images', histogram: 'Histogram', grid: 'Values', top: 'Top-k' };
type Tab = keyof typeof TABS;

/** Stays as the user moves from value to value, wherever it applies. */
const chosenTab = signal<Tab | null>(null);
const topCount = signal(10);

function tabsFor({ type, dims }: Tensor, { min }: Statistics): Tab[] {
  if (type === 'string' || elementCount(dims) <= 1) return ['grid'];
  const isMatrix = dims.filter((dim) => dim > 1).length > 1;
  const tabs: Tab[] = isMatrix
    ? ['maps', 'histogram', 'grid', 'top']
    : elementCount(dims) <= 16
      ? ['grid', 'histogram', 'top']
      : ['histogram', 'grid', 'top'];
  return min === null ? tabs.filter((tab) => tab === 'maps' || tab === 'grid') : tabs;
}

function TensorViews({ name, tensor, figures }: { name: string; tensor: Tensor; figures: Statistics }) {
  const { min, max, mean, nan, inf, zeros } = figures;
  const tabs = tabsFor(tensor, figures);
  const tab = tabs.find((known) => known === chosenTab.value) ?? tabs[0];
  const shape = tensor.dims.join();
  return (
    <>
      <div class="row">
        <span class="muted">{formatType(tensor)}</span>
        <button
          type="button"
          aria-label="Download .npy"
          onClick={() => {
            download(`${safeFileName(name)}.npy`, writeNpy(tensor));
          }}
        >
          <Icon name="download" />
          .npy
        </button>
      </div>
      {tensor.type !== 'string' && (
        <div class="figures">
          <Facts
            facts={[
              ['Min', formatNumber(min)],
              ['Max', formatNumber(max)],
              ['Mean', formatNumber(mean)],
              ['NaN', nan ? <b class="error">{nan}</b> : 0],
              ['Inf', inf],
              ['Zeros', zeros],
            ]}
          />
        </div>
      )}
      <Segments
        label="Show as"
        options={TABS}
        value={tab}
        onChange={(next) => (chosenTab.value = next)}
        isDisabled={(option) => !tabs.includes(option)}
      />
      {tab === 'maps' && <Maps key={shape} tensor={tensor} figures={figures} />}
      {tab === 'histogram' && <Histogram tensor={tensor} min={min ?? 0} max={max ?? 0} />}
      {tab === 'grid' && <Grid key={shape} tensor={tensor} />}
      {tab === 'top' && (
        <NumberField label="k" value={topCount.value} max={200} onChange={(count) => (topCount.value = count)} />
      )}
      {tab === 'top' && <TopValues tensor={tensor} count={Math.max(1, topCount.value)} label="Largest values" />}
    </>
  );
}

/** Undefined for a value that only a run can give. */
async function fetchValue(name: string, iteration: number): Promise<Value | undefined> {
  const onnx = graphs.value.onnx;
  if (Object.hasOwn(feeds.value, name)) return feeds.value[name];
  if (results.value) return results.value.trace.value(name, { iteration });
  const isWeight = onnx?.values.get(name)?.constant && !onnx.nodes.some(({ outputs }) => outputs.includes(name));
  return isWeight ? opened.value?.model?.weight(name) : undefined;
}

function MapEntries({ entries }: { entries: Extract<Value, Map<unknown, unknown>> }) {
  const shown = [...entries].slice(0, 200);
  return (
    <Facts
      facts={shown.map(([key, entry]) => [
        String(key),
        typeof entry === 'number' ? formatNumber(entry, 6) : typeof entry === 'object' ? 'a tensor' : String(entry),
      ])}
    />
  );
}

export function TensorViewer({ name, iteration: wanted = 0 }: { name: string; iteration?: number }) {
  const iterations = Math.max(1, iterationsByValue.value?.get(name) ?? 1);
  const iteration = Math.min(wanted, iterations - 1);
  const [item, setItem] = useState(0);
  const [run, fed] = [results.value, feeds.value];
  const { result, error, isPending } = useAsync(
    useCallback(
      async (abort: AbortSignal) => {
        const value = await fetchValue(name, iteration);
        const length = Array.isArray(value) ? value.length : 0;
        const part = Array.isArray(value) ? value.at(Math.min(item, length - 1)) : value;
        const tensor = isTensor(part) ? part : tensorsIn(part ?? null).at(0);
        return { name, value, length, part, shown: tensor && { tensor, figures: await statisticsOf(tensor, abort) } };
      },
      [name, iteration, item, run, fed],
    ),
  );

  return (
    <section class="tensor" aria-label="Tensor" aria-busy={isPending}>
      <h2>Tensor</h2>
      <p class="name">{name}</p>
      {iterations > 1 && (
        <NumberField
          label={`Iteration, 0 to ${String(iterations - 1)}`}
          value={iteration}
          max={iterations - 1}
          onChange={(next) => (inspected.value = { name, iteration: next })}
        />
      )}
      {error && (
        <p class="muted" role="status">
          {error}
        </p>
      )}
      {result && result.length > 1 && (
        <NumberField
          label={`Item, 0 to ${String(result.length - 1)}`}
          value={item}
          max={result.length - 1}
          onChange={setItem}
        />
      )}
      {result && !result.shown && (
        <p class="muted">{result.value === undefined ? 'Run the model to see this value.' : 'This value is empty.'}</p>
      )}
      {result?.part instanceof Map ? (
        <MapEntries entries={result.part} />
      ) : (
        result?.shown && <TensorViews name={result.name} {...result.shown} />
      )}
    </section>
  );
}
