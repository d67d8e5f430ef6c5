// The names of classes, as training tools write them.
import type { NamedFile } from 'onnxlens/inspect';
import { badInput } from '../errors.ts';
import { isObject, parseJson, textOf } from '../text-files.ts';

const MAX_LABELS = 2 ** 20;

function byIndex(entries: [unknown, unknown][]): string[] | undefined {
  const isIndex = (key: unknown) => /^\d+$/.test(String(key)) && Number(key) < MAX_LABELS;
  if (entries.length === 0 || !entries.every(([key]) => isIndex(key))) return undefined;
  // Keras pairs each name with its WordNet id.
  const names = new Map(entries.map(([key, name]) => [Number(key), String([name].flat().at(-1))]));
  const count = [...names.keys()].reduce((most, index) => Math.max(most, index + 1), 0);
  return Array.from({ length: count }, (_, index) => names.get(index) ?? String(index));
}

/** A list, or an object from index to name or from name to index. */
export function labelsOfJson(value: unknown): string[] | undefined {
  if (Array.isArray(value)) return byIndex([...value.entries()]);
  if (!isObject(value)) return undefined;
  if (value.id2label) return labelsOfJson(value.id2label);
  const entries = Object.entries(value);
  return byIndex(entries) ?? byIndex(entries.map(([name, index]) => [index, name]));
}

/** A dictionary as Python prints it, which is how Ultralytics stores its classes. */
function labelsOfPython(text: string): string[] | undefined {
  const entries = [...text.matchAll(/[{,]\s*(\d+):\s*(?:'((?:[^'\\]|\\.)*)'|"([^"]*)")/g)];
  return byIndex(entries.map((match) => [match[1], (match.at(2) ?? match[3]).replace(/\\(.)/g, '$1')]));
}

function labelsOfLines(text: string): string[] {
  const lines = text
    .trim()
    .split('\n')
    .map((line) => line.trim());
  const numbered = lines.filter(Boolean).map((line) => /^(\d+)[\s:,;]+(.+)$/.exec(line));
  if (numbered.every((match, index) => Number(match?.[1]) === index)) return numbered.map((match) => match?.[2] ?? '');
  return lines.map((line) => line.replace(/^n\d{8}\s+/, ''));
}

/** One name a line, JSON, or a Python dictionary. */
export function parseLabels(text: string, path: string): string[] {
  const isJson = /^\s*(\{|\[\s*["[\d])/.test(text);
  const labels = /^\s*\{\s*\d/.test(text)
    ? labelsOfPython(text)
    : isJson
      ? labelsOfJson(parseJson(text, path))
      : labelsOfLines(text);
  if (!labels?.some(Boolean)) throw badInput(`${path} holds no labels; give one a line, or a JSON list`);
  return labels;
}

export async function readLabels(file: NamedFile): Promise<string[]> {
  return parseLabels(await textOf(file), file.path);
}
