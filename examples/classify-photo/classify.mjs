// node classify.mjs MODEL LABELS PHOTO
// MODEL is the path or URL of an ImageNet classifier. LABELS is a JSON list, or a config.json with `id2label`.
import { readFileSync } from 'node:fs';
import { load, tensorFromImage } from 'onnxlens';
import sharp from 'sharp';

const [modelSource, labelsPath, photoPath] = process.argv.slice(2);
const config = JSON.parse(readFileSync(labelsPath, 'utf8'));
const labels = config.id2label ?? config;

const model = await load(modelSource);
const program = await model.convert();

const data = await sharp(photoPath).autoOrient().resize(224, 224).ensureAlpha().raw().toBuffer();
const image = tensorFromImage(
  { width: 224, height: 224, data },
  { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] },
);
const [logits] = Object.values(await program.run([image]));

const odds = Array.from(logits.data, Math.exp);
const total = odds.reduce((sum, value) => sum + value);
for (const [index, value] of [...odds.entries()].sort((a, b) => b[1] - a[1]).slice(0, 3)) {
  console.log(`${((100 * value) / total).toFixed(1)}% ${labels[index]}`);
}
