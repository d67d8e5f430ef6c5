import { signal } from '@preact/signals';
import type { Tensor, Value } from 'onnxlens';
import {
  coordinatesOf,
  elementCount,
  formatNumber,
  formatType,
  isTensor,
  pace,
  safeFileName,
  statisticsOf,
  tensorsIn,
  toNumbers,
  writeNpy,
  type Statistics,
} from 'onnxlens/inspect';
import { useCallback, useLayoutEffect, useState } from 'preact/hooks';
import { OutOfDate } from '../results/OutOfDate.tsx';
import { download } from '../state/export.ts';
import { chooseIteration, inspected, type Inspected } from '../state/selection.ts';
import { fetchValue, iterationsOf, sourceOfValue } from '../state/values.ts';
import { Facts, Icon, NumberField, Segments } from '../ui/controls.tsx';
import { useAsync } from '../ui/use-async.ts';
import { Grid } from './Grid.tsx';
import { Histogram } from './Histogram.tsx';
import { InputContext, readingBehind } from './labels.ts';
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

const SCAN_LENGTH = 1 << 16;

interface DescribedTensor {
  tensor: Tensor;
  figures: Statistics;
  /** The index of the first NaN, if there is any. */
  firstNaN?: number;
}

async function describeTensor(tensor: Tensor, signal: AbortSignal): Promise<DescribedTensor> {
  const figures = await statisticsOf(tensor, signal);
  const count = figures.nan ? elementCount(tensor.dims) : 0;
  for (let start = 0; start < count; start += SCAN_LENGTH) {
    const found = toNumbers(tensor, start, Math.min(count, start + SCAN_LENGTH)).findIndex(Number.isNaN);
    if (found >= 0) return { tensor, figures, firstNaN: start + found };
    await pace(signal);
  }
  return { tensor, figures };
}

function TensorViews({
  name,
  tensor,
  figures,
  firstNaN,
  seeksNaN,
}: DescribedTensor & { name: string; seeksNaN: boolean }) {
  const { min, max, mean, nan, inf, zeros } = figures;
  const tabs = tabsFor(tensor, figures);
  const start = seeksNaN ? firstNaN : undefined;
  useLayoutEffect(() => {
    if (start !== undefined) chosenTab.value = 'grid';
  }, [start]);
  const tab = tabs.find((known) => known === chosenTab.value) ?? tabs[0];
  const place = String([tensor.dims, start]);
  const goToNaN = () => {
    chosenTab.value = 'grid';
    inspected.value &&= { ...inspected.value, seeksNaN: true };
  };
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
      {firstNaN !== undefined && (
        <button type="button" class="alarm" onClick={goToNaN}>
          Go to the NaN at [{coordinatesOf(firstNaN, tensor.dims).join(', ')}]
        </button>
      )}
      <Segments
        label="Show as"
        options={TABS}
        value={tab}
        onChange={(next) => (chosenTab.value = next)}
        isDisabled={(option) => !tabs.includes(option)}
      />
      {tab === 'maps' && <Maps key={place} tensor={tensor} figures={figures} start={start} />}
      {tab === 'histogram' && <Histogram tensor={tensor} min={min ?? 0} max={max ?? 0} />}
      {tab === 'grid' && <Grid key={place} tensor={tensor} start={start} />}
      {tab === 'top' && (
        <NumberField label="k" value={topCount.value} max={200} onChange={(count) => (topCount.value = count)} />
      )}
      {tab === 'top' && <TopValues tensor={tensor} count={Math.max(1, topCount.value)} label="Largest values" />}
    </>
  );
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

export function TensorViewer({ wanted }: { wanted: Inspected }) {
  const { name, graph, attributeOf } = wanted;
  const iterations = iterationsOf(wanted);
  const iteration = Math.min(wanted.iteration ?? 0, iterations - 1);
  const [item, setItem] = useState(0);
  const source = sourceOfValue(wanted);
  const { result, error, isPending } = useAsync(
    useCallback(
      async (abort: AbortSignal) => {
        const value = await fetchValue(source, { name, graph, iteration, attributeOf });
        const length = Array.isArray(value) ? value.length : 0;
        const part = Array.isArray(value) ? value.at(Math.min(item, length - 1)) : value;
        const tensor = isTensor(part) ? part : tensorsIn(part ?? null).at(0);
        return { name, length, part, shown: tensor && (await describeTensor(tensor, abort)) };
      },
      [name, graph, attributeOf, iteration, item, source.kind, source.from],
    ),
  );

  return (
    <section class="tensor" aria-label="Tensor" aria-busy={isPending}>
      <h2>Tensor</h2>
      <p class="name">
        {name} {graph && <small>in {graph}</small>}
      </p>
      {source.kind === 'run' && <OutOfDate />}
      {iterations > 1 && (
        <NumberField
          label={`Iteration, 0 to ${String(iterations - 1)}`}
          value={iteration}
          max={iterations - 1}
          onChange={(next) => {
            chooseIteration(wanted, next);
          }}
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
      {result && !result.shown && <p class="muted">This value is empty.</p>}
      {result?.part instanceof Map ? (
        <MapEntries entries={result.part} />
      ) : (
        result?.shown && (
          <InputContext.Provider value={readingBehind(source, wanted)}>
            <TensorViews name={result.name} {...result.shown} seeksNaN={wanted.seeksNaN ?? false} />
          </InputContext.Provider>
        )
      )}
    </section>
  );
}
