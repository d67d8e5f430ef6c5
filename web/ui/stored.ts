// The few choices that outlast a reload. Where storage is turned off they last as long as the page.
export function readStored(key: string): string | null {
  try {
    return localStorage.getItem(`onnxlens.${key}`);
  } catch {
    return null;
  }
}

/** Null forgets the choice. */
export function writeStored(key: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(`onnxlens.${key}`);
    else localStorage.setItem(`onnxlens.${key}`, value);
  } catch {
    // The choice has been applied, and only remembering it failed.
  }
}
