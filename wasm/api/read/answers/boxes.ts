// Detectors' outputs, as boxes on the original picture.
import type { Tensor } from 'onnxlens';
import { isFloat, isTensor, toNumbers } from 'onnxlens/inspect';
import type { PreparedPicture } from '../types.ts';
import { areFractions, naming, ranked, rowOf, sigmoid, softmax } from './scores.ts';
import type { Box, Interpretation, Subject } from './types.ts';

const MAX_CANDIDATES = 3000;
const MAX_BOXES = 300;
/** Of two boxes of a class that overlap by more than this share of their union, the less likely is dropped. */
const MAX_OVERLAP = 0.45;

/** In the tensor's pixels. */
type Candidate = Omit<Box, 'label'>;

interface Layout {
  how: string;
  classCount: number;
  threshold: number;
  hasDuplicates: boolean;
  partners?: string[];
  candidates(item: number, picture: PreparedPicture): Candidate[];
}

const corners = (x: number, y: number, width: number, height: number) => ({
  left: x - width / 2,
  top: y - height / 2,
  right: x + width / 2,
  bottom: y + height / 2,
});

const likeliest = (scores: Float64Array) => ranked(scores, 1, String)[0];

/** Logits for each query, beside boxes whose centre and size are shares of the picture. */
function detrLayout({ name, tensor, outputs, labels, architecture }: Subject): Layout | undefined {
  const [, queries, count] = tensor.dims;
  const partner = Object.keys(outputs).find((other) => {
    const value = outputs[other];
    return (
      /box/i.test(other) && other !== name && isTensor(value) && value.dims.slice(1).join() === `${String(queries)},4`
    );
  });
  if (partner === undefined || !/logit/i.test(name)) return undefined;
  // The first DETR adds a class for "nothing"; its successors score each class alone.
  const hasNothingClass = labels ? labels.length !== count : !/RTDetr|Deformable|Conditional|DFine/i.test(architecture);
  return {
    how: `DETR's layout, ${hasNothingClass ? 'with a last class for nothing' : 'with a sigmoid for each class'}`,
    classCount: count - Number(hasNothingClass),
    threshold: 0.5,
    hasDuplicates: false,
    partners: [partner],
    candidates: (item, { seen }) =>
      Array.from({ length: queries }, (_, query) => {
        const scores = rowOf(tensor, item * queries + query);
        const [x, y, width, height] = rowOf(outputs[partner] as Tensor, item * queries + query);
        const best = likeliest(hasNothingClass ? softmax(scores).subarray(0, -1) : scores.map(sigmoid));
        return { ...best, ...corners(x * seen.width, y * seen.height, width * seen.width, height * seen.height) };
      }),
  };
}

/** One tensor of candidates. Version 8 and later have them along the last axis; version 5 has an objectness too. */
function yoloLayout({ tensor, labels }: Subject): Layout | undefined {
  const [, rows, columns] = tensor.dims;
  const isTransposed = rows < columns && columns !== 6;
  const [count, fields] = isTransposed ? [columns, rows] : [rows, columns];
  if (fields < 5) return undefined;
  const candidatesOf = (item: number) => {
    const numbers = toNumbers(tensor, item * rows * columns, (item + 1) * rows * columns);
    return Array.from({ length: count }, (_, at) =>
      Float64Array.from(
        { length: fields },
        (_, field) => numbers[isTransposed ? field * count + at : at * fields + field],
      ),
    );
  };
  const first = candidatesOf(0);
  if (!isTransposed && fields === 6 && first.every((row) => Number.isInteger(row[5]) && row[4] >= 0 && row[4] <= 1)) {
    return {
      how: "YOLO's layout of final boxes",
      classCount: labels?.length ?? 0,
      threshold: 0.25,
      hasDuplicates: false,
      candidates: (item) =>
        candidatesOf(item).map(([left, top, right, bottom, probability, index]) => ({
          left,
          top,
          right,
          bottom,
          probability,
          index,
        })),
    };
  }
  const start = isTransposed ? 4 : 5;
  // A model that also finds masks or key points has their numbers after the scores.
  const fitsLabels = labels && start + labels.length < fields && !first.every((row) => areFractions(row.subarray(4)));
  const end = fitsLabels ? start + labels.length : fields;
  if (end <= start || !first.every((row) => areFractions(row.subarray(4, end)))) return undefined;
  return {
    how: `the layout of YOLO ${isTransposed ? 'v8' : 'v5'}, without overlapping boxes`,
    classCount: end - start,
    threshold: 0.25,
    hasDuplicates: true,
    candidates: (item) =>
      candidatesOf(item).map((row) => {
        const { index, probability } = likeliest(row.subarray(start, end));
        return {
          index,
          probability: probability * (isTransposed ? 1 : row[4]),
          ...corners(row[0], row[1], row[2], row[3]),
        };
      }),
  };
}

function layoutOf(subject: Subject): Layout | undefined {
  const { type, dims } = subject.tensor;
  const fits = subject.sample.pictures && isFloat(type) && dims.length === 3 && !dims.includes(0);
  return fits ? (detrLayout(subject) ?? yoloLayout(subject)) : undefined;
}

function overlapOf(a: Candidate, b: Candidate): number {
  const area = ({ left, top, right, bottom }: Candidate) => (right - left) * (bottom - top);
  const width = Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left));
  const shared = width * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
  return shared / (area(a) + area(b) - shared);
}

function withoutDuplicates(sorted: Candidate[]): Candidate[] {
  const kept: Candidate[] = [];
  for (const box of sorted.slice(0, MAX_CANDIDATES))
    if (!kept.some((other) => other.index === box.index && overlapOf(box, other) > MAX_OVERLAP)) kept.push(box);
  return kept;
}

function onOriginal(box: Candidate, { original, placement }: PreparedPicture): Candidate {
  const within = (share: number, size: number) => Math.min(1, Math.max(0, share)) * size;
  const x = (at: number) => within((at - placement.left) / placement.width, original.width);
  const y = (at: number) => within((at - placement.top) / placement.height, original.height);
  return { ...box, left: x(box.left), top: y(box.top), right: x(box.right), bottom: y(box.bottom) };
}

export const boxes: Interpretation = {
  fit: (subject) => layoutOf(subject) && 'likely',
  read(subject) {
    const layout = layoutOf(subject) as Layout;
    const threshold = subject.threshold ?? layout.threshold;
    const { labelOf, caveat } = naming(subject.labels, layout.classCount);
    const pictures = subject.sample.pictures?.items.slice(0, subject.tensor.dims[0]) ?? [];
    const rows = pictures.map((picture, item) => {
      const likely = layout.candidates(item, picture).filter(({ probability }) => probability >= threshold);
      likely.sort((a, b) => b.probability - a.probability);
      return (layout.hasDuplicates ? withoutDuplicates(likely) : likely)
        .slice(0, MAX_BOXES)
        .map((box) => ({ ...onOriginal(box, picture), label: labelOf(box.index) }));
    });
    const how = `${layout.how}, from ${String(Math.round(100 * threshold))}%${caveat}`;
    return { kind: 'boxes', threshold, rows, how, partners: layout.partners };
  },
};
