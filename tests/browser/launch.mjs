// Starts the machine's own browsers. CHROMIUM and FIREFOX name them if they are not on PATH.
import { chromium, firefox } from 'playwright-core';
import { importSource } from '../support/project.mjs';

const { findOnPath } = await importSource('wasm/toolchain/shell.ts');

function locate(setting, names) {
  const path = process.env[setting] ?? names.map(findOnPath).find(Boolean);
  if (!path) throw new Error(`Install ${names[0]}, or set ${setting} to its path`);
  return path;
}

export function launchChromium(flags = []) {
  const executablePath = locate('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', ...flags] });
}

/**
 * This channel drives an unpatched Firefox, through WebDriver BiDi. playwright-core is pinned because 1.66 sends
 * `emulation.setMediaFeaturesOverride`, which Firefox 153 ESR does not know.
 */
export function launchFirefox() {
  return firefox.launch({ channel: 'moz-firefox', executablePath: locate('FIREFOX', ['firefox-esr', 'firefox']) });
}
