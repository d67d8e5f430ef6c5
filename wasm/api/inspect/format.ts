// How the page and the command line write figures.
import type { Dim, Tensor, TypeInfo } from '../types.ts';
import { isFloat, toNumbers } from './values.ts';

export function formatNumber(value: number | null, digits = 4): string {
  if (value === null) return '–';
  if (!Number.isFinite(value)) return String(value).replace('Infinity', 'Inf');
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e9) return String(value);
  if (size < 1e-3 || size >= 1e6) return value.toExponential(digits - 2);
  return String(Number(value.toPrecision(digits)));
}

/** Integers and strings come out exactly. */
export function formatElement(tensor: Tensor, index: number, digits = 6): string {
  const { type, data } = tensor;
  if (type === 'string') return JSON.stringify(data[index]);
  if (type === 'bool') return String(data[index] !== 0);
  if (type.endsWith('int64')) return String(data[index]);
  if (type.startsWith('complex')) {
    const [real, imaginary] = [0, 1].map((part) => formatNumber(Number(data[2 * index + part]), digits));
    return `${real}${imaginary.startsWith('-') ? '' : '+'}${imaginary}i`;
  }
  const [value] = toNumbers(tensor, index, index + 1);
  return isFloat(type) ? formatNumber(value, digits) : String(value);
}

export function formatTime(ms: number): string {
  if (ms < 0.9995) return `${(ms * 1000).toFixed(0)} µs`;
  return `${ms.toFixed(ms < 10 ? 2 : ms < 100 ? 1 : 0)} ms`;
}

export function formatShare(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** `1 node`, `1,200 nodes`. */
export function formatCount(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatDims(dims: readonly Dim[]): string {
  return dims.length ? dims.map((dim) => dim ?? '?').join('×') : 'scalar';
}

export function formatType({ type, dims }: Pick<TypeInfo, 'type'> & { dims: readonly Dim[] | null }): string {
  if (!dims) return type;
  return dims.length ? `${type}[${formatDims(dims)}]` : `${type} scalar`;
}

export function formatNames(names: readonly string[]): string {
  const shown = names
    .slice(0, 8)
    .map((name) => `"${name}"`)
    .join(', ');
  return names.length > 8 ? `${shown} and ${String(names.length - 8)} more` : shown || 'none';
}
