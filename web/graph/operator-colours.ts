const FAMILIES: [RegExp, string][] = [
  [/quant/i, '#b7791f'],
  [/conv|gemm|mat_?mul|einsum/i, '#4f6df5'],
  [/attention|lstm|gru|rnn/i, '#a855f7'],
  [/norm|lrn/i, '#0d9488'],
  [/elu|sigmoid|tanh|soft|swish|silu|erf|clip|mish/i, '#e0527a'],
  [/pool|reduce|arg_?m|top_?k/i, '#2f9e44'],
  [/^(add|sub|mul|div|pow|sqrt|exp|log|neg|abs|min|max|sum|where)$/i, '#e8790c'],
  [/^(if|loop|scan)$/i, '#0891b2'],
];
const OTHER = '#8590a3';

const known = new Map<string, string>();

/** One colour for each family of operators, in ONNX's spelling and the IR's. */
export function operatorColour(op: string): string {
  const colour = known.get(op) ?? FAMILIES.find(([pattern]) => pattern.test(op))?.[1] ?? OTHER;
  known.set(op, colour);
  return colour;
}
