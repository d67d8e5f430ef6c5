import { computed, signal } from '@preact/signals';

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

export function setDark(dark: boolean): void {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  isDark.value = dark;
}

export function followSystemTheme(): void {
  setDark(systemIsDark.matches);
  systemIsDark.addEventListener('change', ({ matches }) => {
    setDark(matches);
  });
}

/** The style sheet's colours, for drawing on canvases. */
export const palette = computed(() => {
  const style = getComputedStyle(document.documentElement);
  const colours = Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)])) as Palette;
  return { ...colours, isDark: isDark.value };
});
