// node check.mjs ORIGINAL QUANTISED [COSINE]
// Fails if an output of the quantised model points too far from the original's, and says where they begin to part.
import { compare, load } from 'onnxlens';
import { completeInputs } from 'onnxlens/inspect';

const [originalSource, quantisedSource, leastCosine = '0.95'] = process.argv.slice(2);
const [original, quantised] = [await load(originalSource), await load(quantisedSource)];

// Generated inputs keep this short. Real samples tell more.
const feeds = await completeInputs(original.inputs);
const [reference, trace] = [
  await (await original.convert()).trace(feeds),
  await (await quantised.convert()).trace(feeds),
];
const { values } = await compare(trace, reference);

const drifted = ({ cosine }) => cosine === null || !(cosine >= Number(leastCosine));
for (const { name } of original.outputs) {
  const output = values.find((value) => value.name === name) ?? { cosine: null };
  console.log(`${name}: cosine ${output.cosine?.toFixed(4)}`);
  if (drifted(output)) process.exitCode = 1;
}
if (process.exitCode) console.log(`Under ${leastCosine} first at ${values.find(drifted)?.sources}`);
