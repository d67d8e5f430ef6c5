const said = new Set<string>();

export function warnOnce(message: string): void {
  if (!said.has(message)) console.warn(`onnxlens: ${message}`);
  said.add(message);
}
