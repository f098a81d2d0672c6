import { describe, expect, it } from 'vitest';
import { parseObservation } from '../../src/queue/messages.ts';
import { scaleSet } from './fleet.ts';

describe("a scale set's observation", () => {
  const target = scaleSet(0);
  const instance = `${target}/virtualmachines/0`;
  const observed = (busyInstances: unknown) => ({
    target,
    stamp: { epoch: 1, sequence: 1 },
    state: { kind: 'scaleSet', busy: true, busyInstances, instances: [instance] },
    writeFailures: [],
  });

  it.each([[[instance]], [[]], [undefined]])('is taken with %j as its busy instances', (busyInstances) => {
    expect(parseObservation(JSON.stringify(observed(busyInstances)))).toEqual(observed(busyInstances));
  });

  it.each([[instance], [[0]], [null]])('is dropped with %j as its busy instances', (busyInstances) => {
    expect(parseObservation(JSON.stringify(observed(busyInstances)))).toBeUndefined();
  });
});
