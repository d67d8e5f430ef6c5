import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder, sha256 } from './cache.ts';
import { announce, findOnPath, run, SetupError } from './shell.ts';

// The last series without Abseil.
const version = '3.21.12';
const upstream = `https://github.com/protocolbuffers/protobuf/archive/v${version}.tar.gz`;
const checksum = '930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53';
const archiveName = `protobuf_${version}.orig.tar.gz`;

/** Debian 12 ships the same archive. Private source and package lists leave the system untouched. */
function downloadFromDebian(folder: string): void {
  if (!findOnPath('apt-get')) throw new SetupError(`Cannot download ${upstream}`);
  const sources = join(folder, 'sources');
  const lists = join(folder, 'lists');
  mkdirSync(sources);
  mkdirSync(join(lists, 'partial'), { recursive: true });
  const systemSources = readFileSync('/etc/apt/sources.list.d/debian.sources', 'utf8');
  writeFileSync(join(sources, 'debian.sources'), systemSources.replaceAll(/^Types:.*$/gm, 'Types: deb-src'));
  const options = [
    'Dir::Etc::SourceList=/dev/null',
    `Dir::Etc::SourceParts=${sources}`,
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${folder}`,
  ].flatMap((option) => ['-o', option]);
  run('apt-get', ['-qq', ...options, 'update']);
  run('apt-get', ['-qq', ...options, 'source', '--download-only', 'protobuf'], { cwd: folder });
}

export function protobufSource(): string {
  return cachedFolder('protobuf', [checksum], (folder) => {
    const downloads = join(folder, 'downloads');
    const archive = join(downloads, archiveName);
    mkdirSync(downloads, { recursive: true });
    if (spawnSync('curl', ['-fsSL', '--connect-timeout', '10', '-o', archive, upstream]).status !== 0) {
      announce("GitHub is out of reach: taking protobuf's source from Debian");
      downloadFromDebian(downloads);
    }
    if (sha256(readFileSync(archive)) !== checksum)
      throw new SetupError(`${archive} does not have SHA-256 ${checksum}`);
    run('tar', ['-xzf', archive, '-C', folder, '--strip-components=1']);
    rmSync(downloads, { recursive: true });
  });
}
