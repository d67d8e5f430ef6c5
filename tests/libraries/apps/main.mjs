// Calls one function of an application, and writes down its result and whether native onnxruntime was loaded.
import { writeFileSync } from 'node:fs';

// Several libraries fetch their models from the internet unless they are given files.
globalThis.fetch = (address) => Promise.reject(new Error(`a library asked for ${address}`));

const { app, name, settings } = JSON.parse(process.argv[2]);
const result = await (await import(`./${app}.mjs`))[name](settings);
const usedOnnxruntime = process.report.getReport().sharedObjects.some((path) => path.includes('onnxruntime_binding'));
writeFileSync('answer.json', JSON.stringify({ result, usedOnnxruntime }));
// Some of the libraries leave threads running.
process.exit();
