import { operatorTable } from './operator-table.mjs';
import { answeredByPeer } from './peer-table.mjs';

/** A table for one of onnxruntime's own operators, where onnxruntime-web answers the rows that have no outputs. */
export async function contribTable(op, rows) {
  const name = `com.microsoft:${op}`;
  const versioned = rows.map((row) => ({ opset: 1, ...row }));
  operatorTable(name, await answeredByPeer(name, versioned));
}
