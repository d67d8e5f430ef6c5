// Seeded edits of a test case: a ModelProto and the TensorProtos fed to it, as plain objects.
const edges = [
  '-9223372036854775808',
  '9223372036854775807',
  '-2147483648',
  '2147483647',
  '4294967296',
  '4294967297',
  '65536',
  '33',
];

export function randomFrom(seed) {
  let state = seed;
  const below = (count) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % count;
  };
  const pick = (list) => list[below(list.length)];
  return {
    below,
    pick,
    chance: (oneIn) => below(oneIn) === 0,
    integer: () => (below(4) === 0 ? pick(edges) : String(below(10) - 3)),
  };
}

/** Every [holder, key] below `root`. */
export function places(root, found = []) {
  for (const [key, value] of Object.entries(root)) {
    found.push([root, key]);
    if (value && typeof value === 'object' && !ArrayBuffer.isView(value)) places(value, found);
  }
  return found;
}

function mutateTensor(tensor, random) {
  const raw = Buffer.from(tensor.raw_data ?? []);
  const count = () => (tensor.dims ?? []).reduce((product, dim) => product * Number(dim), 1);
  const width = count() > 0 ? raw.length / count() : 4;
  tensor.raw_data = raw;
  if (raw.length >= 8 && random.chance(2)) {
    const offset = 8 * random.below(raw.length >> 3);
    if (tensor.data_type === 1) raw.writeFloatLE(random.pick([NaN, Infinity, -1, 0, 1e30, 1e-30]), offset);
    else raw.writeBigInt64LE(BigInt(random.integer()), offset);
    return;
  }
  tensor.dims ??= [];
  tensor.dims.splice(
    random.below(tensor.dims.length + 1),
    random.below(2),
    ...(random.chance(4) ? [] : [random.integer()]),
  );
  const length = Math.ceil(count() * width);
  if (length >= 0 && length < 1 << 18) tensor.raw_data = Buffer.alloc(length, raw.length > 0 ? raw : 0);
}

export function mutateField(root, random) {
  const all = places(root);
  if (all.length === 0) return;
  const [holder, key] = random.pick(all);
  const value = holder[key];
  if (Array.isArray(value))
    value.splice(random.below(value.length + 1), random.below(2), ...value.slice(0, random.below(2)));
  else if (typeof value === 'number')
    holder[key] = Number.isInteger(value) ? random.below(28) : random.pick([NaN, Infinity, 0, -1, 1e30]);
  else if (typeof value === 'string' && /^-?\d+$/.test(value)) holder[key] = random.integer();
  else if (typeof value === 'string')
    holder[key] = random.pick([
      '',
      ...all.map(([other, name]) => other[name]).filter((text) => typeof text === 'string'),
    ]);
  else if (!Array.isArray(holder)) delete holder[key];
}

export function mutateCase({ model, feeds }, random) {
  const { graph } = model;
  // Otherwise most changed feeds would stop at the check against the declared shapes.
  if (!random.chance(4)) for (const input of graph.input ?? []) delete input.type?.tensor_type?.shape;
  graph.initializer ??= [];
  if (random.chance(2)) graph.initializer.push(...feeds.splice(random.below(2)));
  const tensors = [...feeds, ...graph.initializer];
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    if (tensors.length > 0 && random.chance(2)) mutateTensor(random.pick(tensors), random);
    else mutateField(random.chance(4) ? model : random.pick(graph.node?.length ? graph.node : [model]), random);
  }
}

export function mutateBytes(bytes, random) {
  if (random.chance(4)) return bytes.subarray(0, random.below(bytes.length + 1));
  for (let edits = 1 + random.below(4); edits > 0 && bytes.length > 0; edits--)
    bytes[random.below(bytes.length)] = random.below(256);
  return bytes;
}
