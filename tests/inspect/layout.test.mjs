import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { importSource } from '../support/project.mjs';

const { layOut, Unit } = await importSource('web/graph/layers.ts');

const graphs = fc.record({
  widths: fc.array(fc.integer({ min: 20, max: 400 }), { minLength: 2, maxLength: 30, size: 'max' }),
  edges: fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 50, size: 'max' }),
  hasCycles: fc.boolean(),
});

test('no box overlaps another or a lane, and edges point down unless groups form a cycle', async () => {
  await fc.assert(
    fc.asyncProperty(graphs, async ({ widths, edges, hasCycles }) => {
      const units = widths.map((width) => new Unit(width, 40));
      const port = (index) => ({ unit: units[index], offset: 0 });
      const nets = edges
        .map((ends) => ends.map((end) => end % units.length))
        .filter(([from, to]) => (hasCycles ? from !== to : from < to))
        .map(([from, to]) => ({ source: port(from), targets: [port(to)] }));
      const { width } = await layOut(units, nets, 0, async () => {});
      for (const a of units) {
        assert.ok(a.x >= a.width / 2 && a.x <= width - a.width / 2);
        for (const b of units) assert.ok(a === b || a.rank !== b.rank || Math.abs(a.x - b.x) > (a.width + b.width) / 2);
      }
      for (const {
        source: { unit: from },
        targets: [{ unit: to }],
        lane,
      } of nets) {
        assert.ok(hasCycles || from.rank < to.rank);
        for (const unit of units)
          assert.ok(unit.rank <= from.rank || unit.rank >= to.rank || Math.abs(lane - unit.x) > unit.width / 2);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
