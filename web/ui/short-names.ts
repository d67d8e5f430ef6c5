// Shortens names such as /encoder/layer.3/attention/self/query/MatMul while keeping what tells them apart.

const MOST_PARTS = 64;

/** Each keeps the slash or dot that follows it. A dot before a number does not part a name. */
function partsOf(name: string): string[] {
  return name.split(/(?<=\/|\.(?!\d)|, )/, MOST_PARTS);
}

/**
 * Returns a function that leaves out parts of a name until it fits. The parts that most of `names` share go first,
 * and those with a number in them last, since they count the layers.
 */
export function nameShortener(names: Iterable<string>): (name: string, fits: (text: string) => boolean) => string {
  const all = new Set(names);
  const uses = new Map<string, number>();
  for (const name of all) for (const part of new Set(partsOf(name))) uses.set(part, (uses.get(part) ?? 0) + 1);
  const dullness = (part: string) => {
    const share = (uses.get(part) ?? 0) / all.size;
    return share < 1 && /\d[/.]$/.test(part) ? share - 1 : share;
  };
  return (name, fits) => {
    if (fits(name)) return name;
    const parts = partsOf(name);
    const order = [...parts.keys()].sort((a, b) => dullness(parts[b]) - dullness(parts[a]));
    const left = new Set<number>();
    let text = name;
    for (const index of order.slice(0, -1)) {
      left.add(index);
      text = parts.map((part, at) => (!left.has(at) ? part : left.has(at - 1) ? '' : '…')).join('');
      if (fits(text)) break;
    }
    return text;
  };
}
