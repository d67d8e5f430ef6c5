// A layered layout in close to linear time. General layouts put a dummy node in every layer that a long edge
// crosses, which is quadratic for a mask that feeds every block; here each value gets one straight lane.

export class Unit {
  /** The centre. */
  x = 0;
  rank = 1;
  /** Units on a longest path resist being pushed aside, which keeps a network's trunk straight. */
  weight = 1;
  readonly above: Link[] = [];
  readonly below: Link[] = [];

  constructor(
    readonly width: number,
    readonly height: number,
    /** Where a value crosses the frame of a group. */
    readonly pin?: 'top' | 'bottom',
  ) {}
}

/** `shift` is where this unit would like to be, relative to the other. */
interface Link {
  unit: Unit;
  shift: number;
}

/** A point on a unit's top or bottom edge, measured from the centre. */
export interface Port {
  unit: Unit;
  offset: number;
}

export interface Net {
  source: Port;
  targets: Port[];
  /** Where it runs past the layers between its ends. */
  lane?: number;
}

export interface Layers {
  width: number;
  height: number;
  rows: { top: number; bottom: number }[];
}

const UNIT_GAP = 28;
const ROW_GAP = 44;
const FRAME_GAP = 34;
const LANE_GAP = 12;
const MARGIN = 18;
const TRUNK_WEIGHT = 1000;
/** Obstacles looked at for all lanes together; after that the longest lanes run behind the nodes. */
const LANE_EFFORT = 400_000;

/** Links the units and returns them in topological order. Groups can form cycles; those are cut at the earliest unit. */
function linkInOrder(units: Unit[], nets: Net[]): Unit[] {
  const waiting = new Map(units.map((unit) => [unit, 0]));
  const netsFrom = new Map<Unit, Net[]>(units.map((unit) => [unit, []]));
  for (const net of nets) {
    netsFrom.get(net.source.unit)?.push(net);
    for (const { unit } of net.targets) waiting.set(unit, (waiting.get(unit) ?? 0) + 1);
  }
  const order = units.filter((unit) => waiting.get(unit) === 0);
  for (const unit of order) waiting.delete(unit);
  for (let next = 0, earliest = 0; next < units.length; next++) {
    while (next === order.length) {
      if (waiting.delete(units[earliest])) order.push(units[earliest]);
      earliest++;
    }
    for (const { source, targets } of netsFrom.get(order[next]) ?? []) {
      for (const target of targets) {
        const count = waiting.get(target.unit);
        if (count === undefined) continue;
        source.unit.below.push({ unit: target.unit, shift: target.offset - source.offset });
        target.unit.above.push({ unit: source.unit, shift: source.offset - target.offset });
        if (count > 1) waiting.set(target.unit, count - 1);
        else if (waiting.delete(target.unit)) order.push(target.unit);
      }
    }
  }
  return order;
}

/** The first and last rows hold only pinned units. */
function assignRows(order: Unit[]): Unit[][] {
  let last = 1;
  for (const unit of order) {
    unit.rank = unit.pin === 'top' ? 0 : unit.above.reduce((rank, link) => Math.max(rank, link.unit.rank + 1), 1);
    last = Math.max(last, unit.rank + (unit.pin ? 0 : 1));
  }
  const backwards = order.toReversed();
  for (const unit of backwards) {
    const leadsOn = unit.below.some((link) => link.unit.weight > 1 && link.unit.rank === unit.rank + 1);
    if (unit.rank >= last - 1 || leadsOn) unit.weight = TRUNK_WEIGHT;
    if (unit.pin === 'bottom') unit.rank = last;
  }
  // A side chain that starts from nothing, such as a weight being dequantised, sinks to where it is used.
  const anchored = new Set<Unit>();
  for (const unit of order) {
    if (unit.pin !== undefined || unit.weight > 1 || unit.above.some((link) => anchored.has(link.unit)))
      anchored.add(unit);
  }
  for (const unit of backwards) {
    if (anchored.has(unit) || unit.below.length === 0) continue;
    unit.rank = unit.below.reduce((rank, link) => Math.min(rank, link.unit.rank - 1), last);
  }
  const rows = Array.from({ length: last + 1 }, (): Unit[] => []);
  for (const unit of order) rows[unit.rank].push(unit);
  return rows;
}

function wishFor(unit: Unit, links: Link[]): number {
  let sum = 0;
  let total = 0;
  for (const { unit: other, shift } of links) {
    // A long edge has a lane to itself, so it hardly pulls.
    const pull = other.weight / (Math.abs(other.rank - unit.rank) > 1 ? TRUNK_WEIGHT ** 2 : 1);
    sum += (other.x + shift) * pull;
    total += pull;
  }
  return total ? sum / total : unit.x;
}

/** Moves each unit as near to its wish as its neighbours allow: isotonic regression by pooling adjacent violators. */
function placeRow(row: Unit[], side: 'above' | 'below'): void {
  for (const unit of row) unit.x = wishFor(unit, unit[side]);
  if (row.length < 2) return;
  row.sort((a, b) => a.x - b.x);
  const pools: { sum: number; weight: number; count: number }[] = [];
  let packed = 0;
  for (const unit of row) {
    const centre = packed + unit.width / 2;
    const pool = { sum: (unit.x - centre) * unit.weight, weight: unit.weight, count: 1 };
    for (let left = pools.at(-1); left && left.sum / left.weight > pool.sum / pool.weight; left = pools.at(-1)) {
      pool.sum += left.sum;
      pool.weight += left.weight;
      pool.count += left.count;
      pools.pop();
    }
    pools.push(pool);
    unit.x = centre;
    packed += unit.width + UNIT_GAP;
  }
  let index = 0;
  for (const { sum, weight, count } of pools) for (let i = 0; i < count; i++) row[index++].x += sum / weight;
}

type Interval = [left: number, right: number];

function nearestFree(wish: number, obstacles: Interval[]): number {
  obstacles.sort((a, b) => a[0] - b[0]);
  let [left, right] = [-Infinity, -Infinity];
  for (const obstacle of obstacles) {
    if (obstacle[0] >= right) {
      if (right > wish || obstacle[0] >= wish) break;
      left = obstacle[0];
    }
    right = Math.max(right, obstacle[1]);
  }
  if (right <= wish) return wish;
  // To the left when it is a tie, since labels stand on the right.
  return wish - left <= right - wish + 1 ? left : right;
}

/** Shortest first, so that lanes nest. */
function placeLanes(rows: Unit[][], nets: Net[]): void {
  const obstacles = rows.map((row) =>
    row.map(({ x, width }): Interval => [x - width / 2 - LANE_GAP, x + width / 2 + LANE_GAP]),
  );
  const spans = nets
    .map((net) => ({
      net,
      from: net.source.unit.rank + 1,
      to: net.targets.reduce((rank, { unit }) => Math.max(rank, unit.rank), 0),
    }))
    .filter(({ from, to }) => to > from)
    .sort((a, b) => a.to - a.from - (b.to - b.from));
  let effort = 0;
  for (const { net, from, to } of spans) {
    net.lane = net.source.unit.x + net.source.offset;
    if (effort > LANE_EFFORT) continue;
    const crossed = obstacles.slice(from, to);
    const inTheWay = crossed.flat();
    effort += inTheWay.length + crossed.length;
    net.lane = nearestFree(net.lane, inTheWay);
    const taken: Interval = [net.lane - LANE_GAP, net.lane + LANE_GAP];
    for (const row of crossed) row.push(taken);
  }
}

/**
 * Sets each unit's `x` and `rank` and each long net's `lane`, with the top left corner at the origin. `pause` is
 * awaited between passes.
 */
export async function layOut(
  units: Unit[],
  nets: Net[],
  minWidth: number,
  pause: () => Promise<void>,
): Promise<Layers> {
  const order = linkInOrder(units, nets);
  await pause();
  const rows = assignRows(order);
  for (const side of ['above', 'below', 'above'] as const) {
    await pause();
    for (const row of side === 'above' ? rows : rows.toReversed()) placeRow(row, side);
  }
  placeRow(rows[0], 'below');
  await pause();
  placeLanes(rows, nets);
  await pause();

  let [left, right] = units.length ? [Infinity, -Infinity] : [0, 0];
  for (const { x, width } of [
    ...units,
    ...nets.flatMap(({ lane }) => (lane === undefined ? [] : { x: lane, width: 0 })),
  ]) {
    left = Math.min(left, x - width / 2);
    right = Math.max(right, x + width / 2);
  }
  const width = Math.max(minWidth, right - left + 2 * MARGIN);
  const shift = (width - left - right) / 2;
  for (const unit of units) unit.x += shift;
  for (const net of nets) if (net.lane !== undefined) net.lane += shift;

  let bottom = 0;
  const extents = rows.map((row, rank) => {
    const top = rank === 0 ? 0 : bottom + (rank === 1 || rank === rows.length - 1 ? FRAME_GAP : ROW_GAP);
    bottom = top + row.reduce((height, unit) => Math.max(height, unit.height), 0);
    return { top, bottom };
  });
  return { width, height: bottom, rows: extents };
}
