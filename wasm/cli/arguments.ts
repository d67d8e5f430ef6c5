// Parsers of option values.
import { InvalidArgumentError, Option } from 'commander';

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  return (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range =
      most < Number.MAX_SAFE_INTEGER ? `from ${String(least)} to ${String(most)}` : `of ${String(least)} or more`;
    throw new InvalidArgumentError(`It must be a whole number ${range}.`);
  };
}

export function dialectOption(): Option {
  return new Option('--dialect <name>', 'whose answer to give where the two differ (default: onnx)').choices([
    'onnx',
    'onnxruntime',
  ]);
}

export function collect(text: string, before: string[] = []): string[] {
  return [...before, text];
}

export function simdOption(): Option {
  const description = 'the kind of SIMD; wide is the fastest on x86-64, and needs Node 26';
  return new Option('--simd <kind>', description).choices(['auto', 'plain', 'relaxed', 'wide']);
}
