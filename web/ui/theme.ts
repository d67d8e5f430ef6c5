import { computed, signal } from '@preact/signals';
import { readStored, writeStored } from './stored.ts';

const COLOURS = [
  'canvas',
  'surface',
  'raised',
  'frame',
  'border',
  'wire',
  'text',
  'muted',
  'accent',
  'danger',
  'heat',
] as const;
export type Palette = Record<(typeof COLOURS)[number], string>;

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
export const isDark = signal(false);

function setDark(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  isDark.value = dark;
}

/** Choosing the system's own theme goes back to following it. */
export function chooseDark(dark: boolean): void {
  writeStored('theme', dark === systemIsDark.matches ? null : dark ? 'dark' : 'light');
  setDark(dark);
}

export function startTheme(): void {
  const apply = () => {
    const chosen = readStored('theme');
    setDark(chosen === null ? systemIsDark.matches : chosen === 'dark');
  };
  apply();
  systemIsDark.addEventListener('change', apply);
}

/** The style sheet's colours, for drawing on canvases. */
export const palette = computed(() => {
  const style = getComputedStyle(document.documentElement);
  const colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)])) as Palette;
  return { ...colours, isDark: isDark.value };
});
