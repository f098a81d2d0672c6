import { describe, expect, it } from 'vitest';
import { Deferred } from '../../src/budget/budget.ts';
import { withBusy } from '../azure/busy.ts';
import { given, PUT } from './scale-set-site.ts';
import { add, idOf, inPool, remove } from './worksite.ts';

const REJECTION = { kind: 'error', status: 400, code: 'NotThisOne' } as const;

describe('a scale set', () => {
  it('gains a pool on its model, then on its instances, with a list before and at most one after', async () => {
    const { carryOut, set, web, old, additions, machines, simulator, written } = await given({ edgeZone: 'zone' });
    const { observation } = await carryOut(set, inPool(web, [...additions, add(set)]));
    expect([written()[0], written().length]).toEqual([idOf(set), 4]);
    expect([set.modelPools(), simulator.members(web).length]).toEqual([[old, web], 3]);
    expect(simulator.count({ operation: 'instance.list' })).toBeLessThanOrEqual(2);
    expect(observation).toMatchObject({ state: { instances: machines.map(idOf) }, writeFailures: [] });
    expect(observation?.state).toEqual(withBusy());
  });

  it('takes a few instances out without a list, whose pages a large set could not afford', async () => {
    const { carryOut, set, old, first, simulator } = await given({ capacity: 20 }, { pageSize: 5 });
    const { observation } = await carryOut(set, inPool(old, [remove(first)]));
    expect(simulator.poolsOf(first)).toEqual([]);
    expect([simulator.count({ operation: 'instance.list' }), simulator.count({ operation: 'scaleSet.get' })]).toEqual([
      0, 1,
    ]);
    expect(observation?.state).toMatchObject({
      attachments: [{ member: idOf(set) }, { member: idOf(first), pools: [] }],
    });
  });

  it("makes one write of an instance's changes, on the right configurations", async () => {
    const { carryOut, set, web, api, old, first, simulator } = await given({ ipv6: true, secondaryNic: true });
    const six = inPool(api, [add(first)], { family: 'IPv6' });
    await carryOut(set, inPool(web, [add(first)]), six, inPool(old, [remove(first)]));
    expect([simulator.poolsOf(first), simulator.writes.length]).toEqual([[api, web], 1]);
    const [, primary] =
      simulator.writes[0]!.body!.properties.networkProfileConfiguration.networkInterfaceConfigurations;
    expect(primary.properties.ipConfigurations).toMatchObject([
      { properties: { loadBalancerBackendAddressPools: [{ id: web }] } },
      { properties: { privateIPAddressVersion: 'IPv6', loadBalancerBackendAddressPools: [{ id: api }] } },
    ]);
  });

  it('reports an instance without the IP family, and writes nothing', async () => {
    const { carryOut, set, web, first, written } = await given();
    const { observation } = await carryOut(set, inPool(web, [add(first)], { family: 'IPv6' }));
    expect(observation?.writeFailures).toMatchObject([{ code: 'NoIPConfiguration', members: [idOf(first)] }]);
    expect(written()).toEqual([]);
  });

  it('has only its model written when it is Flexible', async () => {
    const { carryOut, set, web, old } = await given({ orchestration: 'Flexible' });
    const { observation } = await carryOut(set, inPool(web, [add(set)]));
    expect([set.modelPools(), observation?.state]).toMatchObject([[old, web], { kind: 'scaleSet', instances: [] }]);
  });

  it.each(['Automatic', 'Rolling'] as const)('leaves it to a %s upgrade to carry the model', async (upgradePolicy) => {
    const { carryOut, set, web, additions, first, machines, simulator, written } = await given({ upgradePolicy });
    simulator.setMachineState(first, { protected: true });
    await carryOut(set, inPool(web, [add(set), ...additions]));
    await expect.poll(() => simulator.members(web)).toHaveLength(3);
    expect(written()).toEqual([set, first].map(idOf));

    await expect.poll(() => simulator.runningOperations).toBe(0);
    simulator.detach(machines[1]!, web);
    await carryOut(set, inPool(web, additions));
    expect(simulator.members(web)).toHaveLength(3);
  });

  it('skips what is being deleted, or goes during the job, without a failure', async () => {
    const { carryOut, set, web, additions, machines, first, simulator, budget } = await given();
    simulator.setMachineState(first, { deleting: true });
    budget.gate = ({ operation, resource }) => {
      if (operation === 'instance.put' && idOf(resource) === idOf(machines[1]!)) set.scaleIn([machines[1]!]);
    };
    const { observation } = await carryOut(set, inPool(web, additions));
    expect(observation).toMatchObject({ state: { instances: [idOf(machines[2]!)] }, writeFailures: [] });

    simulator.resetCalls();
    set.markDeleting();
    expect((await carryOut(set, inPool(web, [add(set), remove(machines[2]!)]))).observation?.writeFailures).toEqual([]);
    set.delete();
    expect((await carryOut(set, inPool(web, [add(set)]))).observation?.state).toEqual({ kind: 'missing' });
    expect(simulator.writes).toEqual([]);
  });
});

describe('a rollout', () => {
  it('is not waited for by an instance that our own write left behind the model', async () => {
    const { carryOut, set, old, first, simulator } = await given({ upgradePolicy: 'Rolling' });
    await carryOut(set, inPool(old, [remove(first)]));
    await carryOut(set, inPool(old, [add(first)]));
    expect(simulator.poolsOf(first)).toEqual([old]);
  });

  it('that has halted is waited for only while the order says so, and never by an urgent change', async () => {
    const { carryOut, set, old, machines, first, simulator } = await given({ upgradePolicy: 'Rolling' });
    const [second, third] = [machines[1]!, machines[2]!];
    set.haltRollout();
    await carryOut(set, inPool(old, [remove(set), remove(first, { urgent: true }), remove(second)]));
    await carryOut(set, inPool(old, [remove(second, { awaitsRollout: true }), remove(third)]));
    expect(simulator.members(old)).toEqual([second.name]);
  });

  it('with MaxSurge is never started, and the instances are written one by one', async () => {
    const { carryOut, set, web, old, additions, simulator } = await given({ upgradePolicy: 'Rolling', maxSurge: true });
    const { observation } = await carryOut(set, inPool(web, [add(set), ...additions], { modelFirst: true }));
    expect(observation?.writeFailures).toMatchObject([
      { kind: 'rejected', code: 'WouldReplaceInstances', members: [idOf(set)], action: 'add' },
    ]);
    expect([set.modelPools(), simulator.members(web).length]).toEqual([[old], 3]);
  });
});

describe('a write', () => {
  it("keeps the model's tags and every id's letter case", async () => {
    const options = { requiredTag: 'owner', unverified: { putRespellsName: true } };
    const { carryOut, set, web, additions, simulator } = await given(
      { name: 'Edge', tags: { owner: 'shop' } },
      options,
    );
    expect((await carryOut(set, inPool(web, [add(set), ...additions]))).observation?.writeFailures).toEqual([]);
    expect([simulator.writes[0]?.body?.tags, simulator.members(web).length]).toEqual([{ owner: 'shop' }, 3]);
  });

  it.each(['ipConfiguration', 'nic'] as const)("leaves another's reference on a secondary %s", async (where) => {
    const { carryOut, set, web, first, simulator } = await given({ ipConfigurations: 2, secondaryNic: true });
    set.attachSecondary(web, where);
    await carryOut(set, inPool(web, [add(set), add(first)]));
    expect([simulator.members(web), set.modelPools().includes(web)]).toEqual([[first.name], true]);
    await carryOut(set, inPool(web, [remove(set), remove(first)]));
    expect([simulator.members(web), simulator.secondaryMembers(web).length]).toEqual([[], 3]);
  });

  it('that is applied, though its operation fails, is sent once and reported with its code', async () => {
    const { carryOut, set, web, additions, simulator } = await given({ capacity: 8 });
    const code = 'VMExtensionProvisioningError';
    simulator.inject({
      match: ({ method }) => method === 'PUT',
      fault: { kind: 'fail-operation', code, applied: true },
    });
    const { observation } = await carryOut(set, inPool(web, [add(set), ...additions]));
    expect([simulator.writes.length, simulator.members(web).length]).toEqual([9, 8]);
    expect(observation).toMatchObject({
      writeFailures: [{ code, accepted: true, action: 'add', members: { length: 9 } }],
      state: {
        attachments: Array.from({ length: 9 }, () => ({ failed: true, pools: expect.arrayContaining([idOf(web)]) })),
      },
    });
  });
});

describe('other writers', () => {
  it.each(['model', 'instance'])('are not cancelled on the %s, while the rest go ahead', async (which) => {
    const { order, run, carryOut, set, web, api, first, additions, simulator } = await given();
    const busy = which === 'model' ? set : first;
    const held = simulator.inject({ match: ({ method }) => method === 'PUT', times: 1, fault: 'hold' });
    const stop = new AbortController();
    order(set, inPool(api, [add(busy)]));
    const rival = run({ signal: stop.signal });
    await expect.poll(() => held.hits).toBe(1);
    stop.abort();
    await rival;

    const { observation } = await carryOut(set, inPool(web, [add(set), ...additions]));
    expect(observation).toMatchObject({ deferred: true, failure: { kind: 'busy', resource: idOf(busy) } });
    expect([simulator.members(web).length, simulator.runningOperations]).toEqual([which === 'model' ? 3 : 2, 1]);
    held.release();
    await expect.poll(() => simulator.runningOperations).toBe(0);
    expect((await run()).observation).toMatchObject({ state: withBusy(), writeFailures: [] });
    expect([simulator.members(web).length, set.modelPools().includes(web)]).toEqual([3, true]);
  });

  it('cost a new list, not a 412 for each instance', async () => {
    const { carryOut, set, web, api, additions, machines, simulator, budget } = await given({ capacity: 30 });
    budget.gate = ({ operation }) => {
      if (operation !== 'instance.put' || simulator.writes.length > 0) return;
      for (const machine of machines) simulator.attach(machine, api);
    };
    await carryOut(set, inPool(web, additions));
    expect([simulator.members(web).length, simulator.members(api).length]).toEqual([30, 30]);
    expect(simulator.count({ status: 412 })).toBe(3);
  });

  it("include our own instance writes, which change the model's etag late", async () => {
    const { carryOut, set, web, simulator, budget } = await given();
    budget.gate = ({ operation }) => {
      if (operation === 'scaleSet.put' && simulator.writes.length === 0) set.setTags({});
    };
    await carryOut(set, inPool(web, [add(set)]));
    expect(simulator.writes.map(({ status }) => status)).toEqual([412, 200]);
  });

  it('may limit a set to one instance write at a time', async () => {
    const { order, run, set, web, additions, simulator } = await given(
      { capacity: 6 },
      { unverified: { concurrentInstanceWrites: 1, instanceWriteMarksScaleSet: true } },
    );
    order(set, inPool(web, additions));
    await expect.poll(async () => (await run()).retryInMs).toBeUndefined();
    expect(simulator.members(web)).toHaveLength(6);
  });
});

describe('rejected writes', () => {
  it('of one pool block no other, and removals are tried first', async () => {
    const { carryOut, set, web, api, old, first, simulator } = await given();
    simulator.inject({ match: ({ body }) => JSON.stringify(body ?? {}).includes(web), fault: REJECTION });
    const pools = [inPool(web, [add(first)]), inPool(api, [add(first)]), inPool(old, [remove(first)])];
    const { observation } = await carryOut(set, ...pools);
    expect(simulator.poolsOf(first)).toEqual([api]);
    expect(simulator.writes.map(({ status }) => status)).toEqual([400, 200, 400, 200]);
    expect(observation?.writeFailures).toMatchObject([{ pool: idOf(web), code: 'NotThisOne', members: [idOf(first)] }]);
  });

  it('never leave half a move', async () => {
    const { carryOut, set, api, old, first, simulator } = await given();
    const next = simulator.addLoadBalancer({ name: 'next', pools: { web: {} } }).pool('web');
    const leave = inPool(old, [remove(first, { movesTo: idOf(next) })]);
    await carryOut(set, leave);
    const rejection = simulator.inject({
      match: ({ body }) => JSON.stringify(body ?? {}).includes(next),
      fault: REJECTION,
    });
    await carryOut(set, leave, inPool(next, [add(first)]), inPool(api, [add(first)]));
    expect(simulator.poolsOf(first)).toEqual([api, old]);
    rejection.remove();
    await carryOut(set, leave, inPool(next, [add(first)]), inPool(api, [remove(first)]));
    expect(simulator.poolsOf(first)).toEqual([next]);
  });

  it('never leave half of an urgent move, once the circuit breaker stops its addition', async () => {
    const { carryOut, set, old, machines, additions, simulator } = await given({ capacity: 8 });
    const next = simulator.addLoadBalancer({ name: 'next', pools: { web: {} } }).pool('web');
    simulator.inject({ match: ({ body }) => JSON.stringify(body ?? {}).includes(next), fault: REJECTION });
    const exits = machines.map((machine) => remove(machine, { movesTo: idOf(next), urgent: true }));
    await carryOut(set, inPool(old, exits), inPool(next, additions));
    expect(simulator.members(old)).toHaveLength(8);
  });

  it('of some instances block no other', async () => {
    const { carryOut, set, web, additions, machines, simulator } = await given({ capacity: 12 });
    simulator.inject({ match: { ...PUT, path: /\/[012]$/ }, fault: REJECTION });
    simulator.inject({ match: { ...PUT, path: /\/3$/ }, fault: 'discard' });
    const { observation } = await carryOut(set, inPool(web, additions));
    expect(simulator.members(web)).toHaveLength(8);
    expect(observation?.writeFailures).toMatchObject([
      { kind: 'rejected', members: machines.slice(0, 3).map(idOf) },
      { kind: 'unverified', members: [idOf(machines[3]!)] },
    ]);
  });

  it.each([
    ['forbidden', 1],
    [REJECTION, 5],
    ['fail-operation', 59],
  ] as const)('that all would share (%j) stop the job early', async (fault, most) => {
    const { carryOut, set, web, additions, simulator } = await given({ capacity: 60 }, { answerMs: 30 });
    simulator.inject({ match: PUT, fault });
    const { observation } = await carryOut(set, inPool(web, additions));
    expect(simulator.writes.length).toBeLessThanOrEqual(most);
    expect(observation?.writeFailures.flatMap(({ members }) => members)).toHaveLength(60);
  });

  it('leave an instance Failed, showing a pool that it is not in, and it is written again', async () => {
    const { carryOut, set, web, first, simulator } = await given({}, { unverified: { failedWrite: 'left-failed' } });
    simulator.inject({ match: PUT, times: 1, fault: 'fail-operation' });
    expect((await carryOut(set, inPool(web, [add(first)]))).observation?.writeFailures).toHaveLength(1);
    await carryOut(set, inPool(web, [add(first)]));
    expect(simulator.members(web)).toEqual([first.name]);
  });
});

describe('giving the slot back', () => {
  it("for one instance's budget comes after the others are done", async () => {
    const { carryOut, set, web, first, additions, simulator, budget } = await given();
    budget.gate = ({ resource }) => {
      if (idOf(resource) === idOf(first)) throw new Deferred('used up', 30_000);
    };
    const result = await carryOut(set, inPool(web, additions));
    expect(result).toMatchObject({ retryInMs: 30_000, observation: { failure: { kind: 'throttled' } } });
    expect(simulator.members(web)).toHaveLength(2);
  });

  it('on a quota 429 closes the quota that Azure named', async () => {
    const { carryOut, set, web, additions, simulator, budget } = await given();
    simulator.inject({ match: PUT, fault: { kind: 'throttle', layer: 'Compute', retryAfterSeconds: 9 } });
    expect((await carryOut(set, inPool(web, additions))).retryInMs).toBe(9000);
    expect(budget.throttles).toMatchObject([{ ...PUT, policy: 'Injected', retryAfterMs: 9000 }]);
  });

  it.each(['the worker stops', 'the order is withdrawn'])('when %s starts no more writes', async (event) => {
    const { order, run, withdraw, set, web, additions, simulator, budget } = await given();
    const stop = new AbortController();
    budget.gate = ({ operation }) => {
      if (operation !== 'instance.put' || simulator.writes.length === 0) return;
      return event === 'the worker stops' ? stop.abort() : withdraw();
    };
    order(set, inPool(web, additions));
    const { observation, retryInMs } = await run({ signal: stop.signal });
    expect([observation?.state, retryInMs]).toEqual([undefined, stop.signal.aborted ? 0 : undefined]);
    expect(simulator.writes).toHaveLength(1);
  });
});
