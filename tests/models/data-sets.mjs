import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeValue } from './values.mjs';

function namesIn(folder, prefix) {
  const names = readdirSync(folder).filter((name) => name.startsWith(prefix));
  return names.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** The values in the `.pb` files of a folder whose names start with `prefix`, by name. */
export function readValues(folder, prefix) {
  return Object.fromEntries(namesIn(folder, prefix).map((file) => decodeValue(readFileSync(join(folder, file)))));
}

export function readDataSet(folder, name = 'test_data_set_0') {
  return { feeds: readValues(join(folder, name), 'input_'), expected: readValues(join(folder, name), 'output_') };
}

export function readDataSets(folder) {
  return namesIn(folder, 'test_data_set_').map((name) => readDataSet(folder, name));
}
