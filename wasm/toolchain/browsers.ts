import { announce, findOnPath, run, SetupError } from './shell.ts';

const browsers = [
  { setting: 'CHROMIUM', programs: ['chromium', 'chromium-browser', 'google-chrome'], debian: 'chromium' },
  { setting: 'FIREFOX', programs: ['firefox-esr', 'firefox'], debian: 'firefox-esr' },
];

function find({ setting, programs }: (typeof browsers)[number]): string | undefined {
  return process.env[setting] ?? programs.map(findOnPath).find(Boolean);
}

/** The paths of the browsers under the names CHROMIUM and FIREFOX. As root on Debian, a missing one is installed. */
export function browserEnvironment(): Record<string, string | undefined> {
  const missing = browsers.filter((browser) => !find(browser)).map(({ debian }) => debian);
  if (missing.length > 0) {
    if (process.getuid?.() !== 0 || !findOnPath('apt-get')) {
      throw new SetupError(`Install ${missing.join(' and ')}, or set CHROMIUM and FIREFOX to the browsers' paths.`);
    }
    announce(`Installing ${missing.join(' and ')}`);
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['-qq', 'update'], { env });
    run('apt-get', ['-qq', 'install', '--no-install-recommends', ...missing], { env, stdio: ['ignore', 'ignore', 2] });
  }
  return Object.fromEntries(browsers.map((browser) => [browser.setting, find(browser)]));
}
