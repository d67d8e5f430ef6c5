import { formatCount, formatNumber, formatShare, safeFileName } from 'onnxlens/inspect';
import { predictionsToCsv, type Answer, type Ranked, type Reading } from 'onnxlens/read';
import type { ComponentChildren } from 'preact';
import { download } from '../state/export.ts';
import { report } from '../state/tasks.ts';
import { Icon, Meter } from '../ui/controls.tsx';
import { lazy } from '../ui/lazy.tsx';
import { PixelCanvas } from '../ui/PixelCanvas.tsx';
import { Boxes, Mask } from './Overlays.tsx';

const Waveform = lazy(async () => (await import('../ui/Waveform.tsx')).Waveform);
const SHOWN_ROWS = 50;

type Of<Kind extends Answer['kind']> = Extract<Answer, { kind: Kind }>;

function Save({ name, make }: { name: string; make: () => Promise<Blob | string> | string }) {
  const save = async () => {
    download(safeFileName(name), await make());
  };
  return (
    <button type="button" aria-label={`Save ${name}`} onClick={() => void save().catch(report)}>
      <Icon name="download" />
      {name.slice(name.lastIndexOf('.'))}
    </button>
  );
}

function Ranking({ label, entries }: { label: string; entries: Omit<Ranked, 'index'>[] }) {
  return (
    <ol class="ranking-list" aria-label={label}>
      {entries.slice(0, SHOWN_ROWS).map(({ label: name, probability }, place) => (
        <li key={place}>
          <b title={name}>{name}</b> <Meter fraction={probability} /> <span>{formatShare(probability, 1)}</span>
        </li>
      ))}
    </ol>
  );
}

function Cells({ label, header, rows }: { label: string; header: string[]; rows: (string | number)[][] }) {
  return (
    <div class="grid" tabIndex={0} role="region" aria-label={label}>
      <table>
        <thead>
          <tr>
            <td />
            {header.slice(0, SHOWN_ROWS).map((title, column) => (
              <th key={column} scope="col" title={title}>
                {title.replace(/^output_(probability: )?/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, SHOWN_ROWS).map((row, at) => (
            <tr key={at}>
              <th scope="row">{at + 1}</th>
              {row.slice(0, SHOWN_ROWS).map((cell, column) => (
                <td key={column}>{typeof cell === 'number' ? formatNumber(cell, 3) : cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Predictions({ answer }: { answer: Of<'predictions'> }) {
  // The panel is narrow, so what the model said comes first.
  const turned = <Cell,>(row: Cell[]) => [...row.slice(answer.inputColumns), ...row.slice(0, answer.inputColumns)];
  return (
    <>
      <Cells label="Predictions" header={turned(answer.header)} rows={answer.rows.slice(0, SHOWN_ROWS).map(turned)} />
      <div class="row">
        <span class="muted">{formatCount(answer.rows.length, 'row')}</span>
        <Save name="predictions.csv" make={() => predictionsToCsv(answer)} />
      </div>
    </>
  );
}

function TaggedTokens({ tokens, entities }: Of<'token-labels'>['rows'][number]) {
  return (
    <>
      <ol class="tokens" aria-label="Labels on tokens">
        {tokens.map(({ token, label }, place) => (
          <li key={place} class={label === 'O' ? '' : 'tagged'}>
            {token} {label !== 'O' && <small>{label}</small>}
          </li>
        ))}
      </ol>
      <Ranking
        label="Entities"
        entries={entities.map((entity) => ({ ...entity, label: `${entity.text}: ${entity.label}` }))}
      />
    </>
  );
}

/** A view for each item of the batch. */
function rowViews(
  answer: Exclude<Answer, { kind: 'raw' | 'activity' | 'predictions' }>,
  reading?: Reading,
): ComponentChildren[] {
  const pictures = reading?.pictures?.items ?? [];
  const shown = <Row,>(rows: Row[]) => rows.slice(0, SHOWN_ROWS);
  switch (answer.kind) {
    case 'classes':
    case 'independent-classes':
      return shown(answer.rows).map((row) => <Ranking label="Classes" entries={row} />);
    case 'next-tokens':
      return shown(answer.rows).map((row) => (
        <Ranking label="Next tokens" entries={row.map((entry) => ({ ...entry, label: JSON.stringify(entry.label) }))} />
      ));
    case 'token-labels':
      return shown(answer.rows).map((row) => <TaggedTokens {...row} />);
    case 'span':
      return shown(answer.rows).map(({ text, probability }) => (
        <Ranking label="Answer" entries={[{ label: text, probability }]} />
      ));
    case 'embedding':
      return shown(answer.rows).map((vector) => (
        <p class="name">{Array.from(vector.subarray(0, 6), (value) => formatNumber(value, 3)).join(' ')} …</p>
      ));
    case 'boxes':
      return shown(answer.rows).map((boxes, at) => (
        <>
          <Boxes picture={pictures[at]} boxes={boxes} />
          {boxes.length > 0 ? <Ranking label="Boxes" entries={boxes} /> : <p class="muted">Nothing was found.</p>}
        </>
      ));
    case 'mask':
      return shown(answer.rows).map((row, at) => (
        <>
          <Mask picture={pictures.at(at)} {...row} />
          <Save
            name={`${answer.output}.png`}
            make={async () => (await import('onnxlens/picture')).encodePng(row.pixels)}
          />
        </>
      ));
    case 'picture':
      return shown(answer.rows).map((pixels) => (
        <>
          <PixelCanvas class="made" pixels={pixels} label={`Picture of ${answer.output}`} />
          <Save name={`${answer.output}.png`} make={async () => (await import('onnxlens/picture')).encodePng(pixels)} />
        </>
      ));
    case 'sound':
      return shown(answer.rows).map((sound) => (
        <>
          <Waveform sound={sound} label={answer.output} />
          <Save name={`${answer.output}.wav`} make={async () => (await import('onnxlens/sound')).encodeWave(sound)} />
        </>
      ));
  }
}

export function AnswerView({ answer, reading }: { answer: Exclude<Answer, { kind: 'raw' }>; reading?: Reading }) {
  if (answer.kind === 'predictions') return <Predictions answer={answer} />;
  if (answer.kind === 'activity') {
    const spans = answer.spans.map(({ start, end }) => `${start.toFixed(2)} to ${end.toFixed(2)} s`);
    return (
      <>
        {reading?.sound && <Waveform sound={reading.sound} label="the speech" levels={answer.probabilities} />}
        <p>{spans.length > 0 ? `Speech from ${spans.join(', ')}` : 'No speech'}</p>
        <p class="muted note">Every window was run for this. The tensors and times are those of the first.</p>
      </>
    );
  }
  if (answer.kind === 'embedding' && answer.rows.length > 1) {
    const header = answer.similarities.map((_, row) => `cosine with ${String(row + 1)}`);
    return <Cells label="Cosines" header={header} rows={answer.similarities} />;
  }
  const views = rowViews(answer, reading);
  const titles = reading?.pictures?.items.map(({ name }) => name) ?? reading?.text?.texts.map(({ text }) => text);
  return (
    <>
      {views.map((view, row) => (
        <div class="card" key={row}>
          {views.length > 1 && (
            <p class="clip muted">
              {row + 1}. {titles?.length === answer.rows.length && titles[row]}
            </p>
          )}
          {view}
        </div>
      ))}
      {answer.rows.length > views.length && (
        <p class="muted">and {formatCount(answer.rows.length - views.length, 'more row')}</p>
      )}
    </>
  );
}
