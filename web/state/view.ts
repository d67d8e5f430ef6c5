// How the user has chosen to look at things.
import { signal } from '@preact/signals';

export const VIEW_NAMES = { onnx: 'ONNX', imported: 'Imported IR', optimized: 'Optimised IR' };
export type View = keyof typeof VIEW_NAMES;
export type Colouring = 'operator' | 'time' | 'range' | 'error';

export const view = signal<View>('onnx');
export const colouring = signal<Colouring>('operator');
export const grouped = signal(true);
export const showText = signal(false);
export const resultsTab = signal<'operators' | 'compare'>('operators');
