// Usage: tsx current-node.ts SCRIPT [ARGUMENT...]. Runs the script in a Node that has relaxed SIMD.
import { spawnSync } from 'node:child_process';
import { currentNode } from '../../wasm/toolchain/tools.ts';

process.exitCode = spawnSync(currentNode(), process.argv.slice(2), { stdio: 'inherit' }).status ?? 1;
