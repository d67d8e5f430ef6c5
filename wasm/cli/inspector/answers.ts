// Prints and saves the answers that `run` reads from a model's outputs.
import { formatCount, formatNumber, formatShare } from 'onnxlens/inspect';
import type { Answer, Pixels, Sample } from 'onnxlens/read';
import { table } from '../terminal.ts';

const PRINTED_ROWS = 20;
const COMPARED_ROWS = 10;
const PRINTED_TOKENS = 64;

const percent = (probability: number) => formatShare(probability, 1);
const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
const sizeOf = ({ width, height }: Pixels) => `${String(width)}×${String(height)}`;

function more(count: number, shown: number, noun: string): string[] {
  return count > shown ? [`and ${formatCount(count - shown, `more ${noun}`)}`] : [];
}

export function describeTokens({ text }: Sample): string[] {
  return (text?.tokens.slice(0, PRINTED_ROWS) ?? []).map((row) => {
    const tokens = row.filter(({ isPadding }) => !isPadding).map(({ token }) => token);
    return ['Tokens:', ...tokens.slice(0, PRINTED_TOKENS), ...more(tokens.length, PRINTED_TOKENS, 'token')].join(' ');
  });
}

/** The lines of each item of the batch. */
function linesOfRows(answer: Exclude<Answer, { kind: 'raw' | 'activity' | 'predictions' }>): string[][] {
  switch (answer.kind) {
    case 'classes':
    case 'independent-classes':
      return answer.rows.map((row) =>
        table(
          'rl',
          row.map(({ label, probability }) => [percent(probability), label]),
        ),
      );
    case 'next-tokens':
      return answer.rows.map((row) =>
        table(
          'rl',
          row.map(({ label, probability }) => [percent(probability), JSON.stringify(label)]),
        ),
      );
    case 'token-labels':
      return answer.rows.map(({ entities }) =>
        entities.length
          ? table(
              'rll',
              entities.map(({ text, label, probability }) => [percent(probability), label, text]),
            )
          : ['no entities'],
      );
    case 'span':
      return answer.rows.map(({ text, probability }) => [`${percent(probability)}  ${text}`]);
    case 'embedding':
      return answer.rows.map((vector) => [
        `${Array.from(vector.subarray(0, 8), (value) => formatNumber(value)).join(' ')}${vector.length > 8 ? ' ...' : ''}`,
      ]);
    case 'boxes':
      return answer.rows.map((boxes) => {
        const point = (x: number, y: number) => `(${x.toFixed(0)}, ${y.toFixed(0)})`;
        const rows = boxes.map((box) => [
          percent(box.probability),
          box.label,
          `${point(box.left, box.top)} to ${point(box.right, box.bottom)}`,
        ]);
        return boxes.length ? table('rll', rows) : ['no boxes'];
      });
    case 'mask':
      return answer.rows.map(({ classes }) =>
        table(
          'rl',
          classes.slice(0, PRINTED_ROWS).map(({ label, share }) => [percent(share), label]),
        ),
      );
    case 'picture':
      return answer.rows.map((pixels) => [`${sizeOf(pixels)}; --save writes it as a PNG`]);
    case 'sound':
      return answer.rows.map(({ samples, rate }) => [
        `${(samples.length / rate).toFixed(2)} seconds; --save writes it as a WAV`,
      ]);
  }
}

export function describeAnswer(answer: Exclude<Answer, { kind: 'raw' }>, sample: Sample): string[] {
  if (answer.kind === 'activity') {
    const spans = answer.spans.map(({ start, end }) => `speech from ${start.toFixed(2)} to ${end.toFixed(2)} s`);
    return indented(spans.length ? spans : ['no speech']);
  }
  if (answer.kind === 'predictions') {
    const cellsOf = (row: (string | number)[]) =>
      row.slice(answer.inputColumns).map((cell) => (typeof cell === 'number' ? formatNumber(cell) : cell));
    const rows = answer.rows.slice(0, PRINTED_ROWS).map((row, index) => [String(index + 1), ...cellsOf(row)]);
    const rest = more(answer.rows.length, PRINTED_ROWS, 'row').map((line) => `${line}; --csv prints them all`);
    return indented([...table('r'.repeat(rows[0].length), [['row', ...cellsOf(answer.header)], ...rows]), ...rest]);
  }
  const rows = linesOfRows(answer);
  if (rows.length === 1) return indented(rows[0]);
  const titles =
    sample.pictures?.items.map(({ name }) => name) ?? sample.text?.texts.map(({ text }) => text.slice(0, 70));
  const titleOf = (row: number) => `${String(row + 1)}. ${titles?.length === rows.length ? titles[row] : ''}`.trim();
  if (answer.kind === 'embedding') {
    const cosines = answer.similarities.slice(0, COMPARED_ROWS).map((row) => row.slice(0, COMPARED_ROWS));
    const header = ['cosine', ...cosines.map((_, row) => String(row + 1))];
    const lines = cosines.map((row, at) => [titleOf(at), ...row.map((cosine) => cosine.toFixed(2))]);
    return indented([
      ...table('l'.padEnd(header.length, 'r'), [header, ...lines]),
      ...more(rows.length, COMPARED_ROWS, 'row'),
    ]);
  }
  const shown = rows.slice(0, PRINTED_ROWS).flatMap((lines, row) => [titleOf(row), ...indented(lines)]);
  return indented([...shown, ...more(rows.length, PRINTED_ROWS, 'row')]);
}

/** Without pixels and samples, which the outputs already have. */
export function answerToJson(answer: Answer): unknown {
  const size = ({ width, height }: Pixels) => ({ width, height });
  if (answer.kind === 'picture') return { ...answer, rows: answer.rows.map(size) };
  if (answer.kind === 'mask')
    return { ...answer, rows: answer.rows.map(({ pixels, classes }) => ({ ...size(pixels), classes })) };
  if (answer.kind === 'sound')
    return { ...answer, rows: answer.rows.map(({ samples, rate }) => ({ rate, seconds: samples.length / rate })) };
  return answer.kind === 'embedding' ? { ...answer, rows: answer.rows.map((vector) => [...vector]) } : answer;
}

/** The files that an answer is saved as, with their extension. */
export async function filesOfAnswer(answer: Answer): Promise<[extension: string, (Blob | string)[]]> {
  if (answer.kind === 'predictions') return ['.csv', [(await import('onnxlens/read')).predictionsToCsv(answer)]];
  if (answer.kind === 'sound') return ['.wav', answer.rows.map((await import('onnxlens/sound')).encodeWave)];
  if (answer.kind !== 'picture' && answer.kind !== 'mask') return ['', []];
  const { encodePng } = await import('onnxlens/picture');
  return ['.png', await Promise.all(answer.rows.map((row) => encodePng('pixels' in row ? row.pixels : row)))];
}
