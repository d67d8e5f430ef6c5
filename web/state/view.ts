// How the user has chosen to look at things.
import { signal } from '@preact/signals';
import { modelSignal } from './per-model.ts';

export const VIEW_NAMES = { onnx: 'ONNX', imported: 'Imported IR', optimized: 'Optimised IR' };
export type View = keyof typeof VIEW_NAMES;
export type Colouring = 'operator' | 'time' | 'range' | 'harm' | 'error' | 'bits';

export const view = modelSignal<View>('onnx');
/** The id of the local function that the ONNX view shows; empty for the main graph. */
export const openFunction = modelSignal('');
export const colouring = modelSignal<Colouring>('operator');
export const resultsTab = modelSignal<'operators' | 'cost' | 'compare' | 'shrink'>('operators');
/** How many weights each ONNX node has in the model that was last shrunk, and the bits of all of them. */
export const bitsByNode = modelSignal<ReadonlyMap<string, { elements: number; bits: number }> | null>(null);
export const grouped = signal(true);
export const showText = signal(false);
