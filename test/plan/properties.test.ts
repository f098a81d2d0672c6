// To explore: PROPERTY_SEED=$RANDOM PROPERTY_RUNS=5000 npx vitest run test/plan/properties.test.ts
import { globSync, readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, test } from 'vitest';
import type { Kind } from './simulation/azure.ts';
import { histories, type History, play } from './simulation/history.ts';
import { approveAll, checkCleanExit, checkConverged, comeToRest } from './simulation/rest.ts';

const { PROPERTY_SEED, PROPERTY_RUNS } = process.env;

/** Every change of the source gives new histories, and the same source always gives the same result. */
function seedOfSource(): number {
  const files = globSync(`${import.meta.dirname}/../../src/**/*.ts`).toSorted();
  return files.reduce((sum, file) => crc32(readFileSync(file), sum), 0) >>> 1;
}

/** The fixed seed finds a regression every time, and the other reaches histories that no earlier version has met. */
const SEEDS = PROPERTY_SEED
  ? [{ name: 'the given seed', seed: Number(PROPERTY_SEED), runs: 100 }]
  : [
      { name: 'a fixed seed', seed: 1, runs: 100 },
      { name: 'the seed of this source', seed: seedOfSource(), runs: 20 },
    ];

async function check(kind: Kind, history: History): Promise<void> {
  const sim = await play(kind, history);
  await comeToRest(sim);
  await approveAll(sim);
  checkConverged(sim);
  await checkCleanExit(sim);
}

describe.for(SEEDS)('from $name', ({ seed, runs }) => {
  const numRuns = Number(PROPERTY_RUNS ?? runs);

  test.for(['IP', 'NIC', 'Outbound'] as const)(
    'any history of %s bindings is safe at every step, and comes to rest once its faults stop',
    { timeout: Math.max(600_000, numRuns * 5000) },
    async (kind, { onTestFailed }) => {
      // A timeout has no report from fast-check, so the seed is printed here.
      onTestFailed(() => {
        const command = `npx vitest run test/plan/properties.test.ts -t 'of ${kind} '`;
        process.stderr.write(`To replay: PROPERTY_SEED=${seed} PROPERTY_RUNS=${numRuns} ${command}\n`);
      });
      const property = fc.asyncProperty(histories(kind), (history) => check(kind, history));
      await fc.assert(property, { seed, numRuns, includeErrorInReport: true });
    },
  );
});

test('a new leader keeps owning an instance that no read has shown yet, and whose Node was deleted', () =>
  check('NIC', {
    terms: { groups: ['blue', 'lone'], labelled: true },
    turns: [
      ['regroupSet', 4, 5, [3, 3, 1, 2, 3, 1, 2, 2]],
      ['deleteAllNodes', 1, 11, 1],
      ['changeLeader', 3, 1, []],
    ],
    seconds: [0, 100],
  }));

test('a pinned member on which the reads disagree still counts as a pending removal', () =>
  check('NIC', {
    terms: { groups: ['blue', 'green'], minMembers: 3, maxPerWindow: '25%' },
    turns: [
      ['failWrites', 11, 9, 0],
      ['prune', 6, 9, 130],
      ['taintSet', 9, 8, [1, 1, 1, 1, 0, 0, 2, 3, 3, 2, 0, 3]],
      ['editPools', 11, 8, [1, 0]],
      ['create', 5, 10, [2, 3, 1, 1, 1, 0, 0]],
    ],
    seconds: [22, 15],
  }));

test('the last member to be kept is one that passes the probe, even if it began to leave as it joined', () =>
  check('NIC', {
    terms: { groups: ['green'], labelled: true },
    turns: [
      ['editPools', 2, 4, 11],
      ['mistype', 4, 1, [3, 1, 1, 2]],
      ['cordonAll', 9, 6, []],
      ['editExtras', 7, 2, 610],
      ['deleteAllNodes', 4, 8, 0],
    ],
    seconds: [2, 15],
  }));

test("instances that a rollout of our model's change put in a dropped pool are not taken for adopted", () =>
  check('Outbound', {
    terms: { groups: ['rolling'], maxPerWindow: '25%' },
    turns: [
      ['editPools', 0, 11, []],
      ['addNode', 6, 0, [0, 0]],
      ['revert', 0, 0, 31],
      ['mistype', 0, 9, []],
    ],
    seconds: [2, 15],
  }));
