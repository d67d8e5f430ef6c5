import { announce, findOnPath, run, SetupError } from './shell.ts';

const browsers = [
  { setting: 'CHROMIUM', programs: ['chromium', 'chromium-browser', 'google-chrome'], debian: 'chromium' },
  { setting: 'FIREFOX', programs: ['firefox-esr', 'firefox'], debian: 'firefox-esr' },
];

function find({ setting, programs }: (typeof browsers)[number]): string | undefined {
  return process.env[setting] ?? programs.map(findOnPath).find(Boolean);
}

/** Installs packages as root on Debian, and elsewhere asks the user to. */
export function installFromDebian(packages: string[], alternative: string): void {
  if (packages.length === 0) return;
  if (process.getuid?.() !== 0 || !findOnPath('apt-get'))
    throw new SetupError(`Install ${packages.join(' and ')}, ${alternative}.`);
  announce(`Installing ${packages.join(' and ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['-qq', 'update'], { env });
  run('apt-get', ['-qq', 'install', '--no-install-recommends', ...packages], { env, stdio: ['ignore', 'ignore', 2] });
}

/** The paths of the browsers under the names CHROMIUM and FIREFOX. As root on Debian, a missing one is installed. */
export function browserEnvironment(): Record<string, string | undefined> {
  const missing = browsers.filter((browser) => !find(browser)).map(({ debian }) => debian);
  installFromDebian(missing, "or set CHROMIUM and FIREFOX to the browsers' paths");
  return Object.fromEntries(browsers.map((browser) => [browser.setting, find(browser)]));
}
