// onnxruntime's helpers for marking a browser's performance timeline, which custom backends call.
import { env } from './env.ts';

const isTracing = () => env.trace ?? env.wasm.trace ?? false;

export function TRACE(deviceType: string, label: string): void {
  if (isTracing()) console.timeStamp(`${deviceType}::ORT::${label}`);
}

export function TRACE_FUNC_BEGIN(label = ''): void {
  TRACE('CPU', `FUNC_BEGIN::${label}`);
}

export function TRACE_FUNC_END(label = ''): void {
  TRACE('CPU', `FUNC_END::${label}`);
}

export function TRACE_EVENT_BEGIN(label = ''): void {
  if (isTracing()) console.time(`ORT::${label}`);
}

export function TRACE_EVENT_END(label = ''): void {
  if (isTracing()) console.timeEnd(`ORT::${label}`);
}
