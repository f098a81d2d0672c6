import { describe, expect, it } from 'vitest';
import { Deferred } from '../../src/budget/budget.ts';
import { healthQueryOf, permissionsOf, resourceGroupOf, virtualMachineListOf } from '../../src/types/ids.ts';
import type { Json } from '../sandbox/azure/resources.ts';
import type { Injection, SimulatorOptions } from '../sandbox/azure/simulator.ts';
import { BLUE, bound } from '../plan/simulation/scenes.ts';
import { add, idOf, inPool, openWorksite } from '../worker/worksite.ts';

async function given(options: SimulatorOptions = {}) {
  const site = await openWorksite(options);
  const edge = site.simulator.addLoadBalancer({
    name: 'edge',
    pools: { web: { addresses: ['10.0.0.1'], rules: 2 }, nics: {}, blind: { probe: false } },
  });
  const rule = (name: string) => idOf(`${edge.id}/loadBalancingRules/${name}`);
  const ask = async (name = 'web') => site.carryOut(healthQueryOf(rule(name)));
  return { ...site, edge, web: edge.pool('web'), rule, ask };
}

const output = (edit: (output: Json) => unknown): Injection => ({
  match: { operation: 'operation.poll' },
  fault: { kind: 'rewrite', edit: (body) => void (body.properties.output = edit(body.properties.output)) },
});

describe('a health query', () => {
  it('is for the rules that have a probe', async () => {
    const { azure, edge, rule } = await given();
    expect(await azure.read(edge.id)).toMatchObject({
      pools: [{ probedRules: [rule('web'), rule('web-2')] }, { probedRules: [rule('nics')] }, { probedRules: [] }],
    });
  });

  it.for([
    { addressHealthConfiguration: 'absent', healthInOperation: true },
    { addressHealthConfiguration: 'empty', healthInOperation: false },
  ] as const)('names addresses and machines, given %o', async (unverified) => {
    const { simulator, edge, web, ask } = await given({ unverified });
    simulator.setProbe(web, '10.0.0.1', 'Down_Probe_HttpStatusCodeError');
    expect((await ask()).observation?.state).toEqual({
      kind: 'healthQuery',
      spacingMs: 6000,
      results: [{ ip: '10.0.0.1', up: false, reason: 'Down_Probe_HttpStatusCodeError' }],
    });
    expect((await ask('nics')).observation?.state).toMatchObject({ results: [] });
    const [instance] = simulator.addScaleSet({ name: 'set', capacity: 1, pools: [edge.pool('nics')] }).machines;
    expect((await ask('nics')).observation?.state).toMatchObject({
      results: [{ interface: idOf(instance!), configuration: expect.stringMatching(/^set.*\/ipconfig/), up: true }],
    });
    expect((await ask('gone')).observation?.state).toEqual({ kind: 'missing' });
  });

  const blanks = (['empty', 'null', 'absent'] as const).flatMap((stoppedHealth) =>
    [true, false].map((stoppedHealthNamesMember) => ({ stoppedHealth, stoppedHealthNamesMember })),
  );

  it.for(blanks)(
    'meets minServing: 2 with a stopped, an Up_Platform and an Up member, given %o',
    async (unverified) => {
      const { simulator, edge, ask } = await given({ unverified });
      const { machines } = simulator.addScaleSet({ name: 'set', capacity: 3, pools: [edge.pool('nics')] });
      simulator.setMachineState(machines[0]!, { powerState: 'deallocated' });
      simulator.setProbe(edge.pool('nics'), machines[1]!, 'Up_Platform');
      const state = (await ask('nics')).observation?.state;
      const results = state?.kind === 'healthQuery' ? state.results : [];
      const reasons = machines.map((machine) => results.find((one) => one.interface === idOf(machine))?.reason ?? 'NA');
      expect(reasons).toEqual(['NA', 'Up_Platform', expect.stringMatching(/^Up_Probe/)]);

      const sim = await bound('NIC', { probes: true, minServing: 2 });
      for (const [nth, name] of BLUE.entries()) sim.azure.probes.set(sim.memberOf(name), reasons[nth]!);
      await sim.run(200);
      expect([sim.state(), sim.condition('Serving'), sim.status().pools![0]!.serving]).toEqual([
        'Ready Converged',
        'True Serving',
        2,
      ]);
    },
  );

  it.for([null, {}, { state: 'Down' }])('passes over the entry %j, which names nobody', async (blank) => {
    const { simulator, ask } = await given();
    const up = { ipAddress: '10.0.0.1', state: 'Up', reason: 'Up_Probe_Success' };
    simulator.inject(output(() => ({ up: 1, down: 1, loadBalancerBackendAddresses: [blank, up] })));
    expect((await ask()).observation?.state).toMatchObject({ results: [{ ip: '10.0.0.1', up: true }] });
  });

  it.for([
    'text',
    {},
    { up: 1, down: 0 },
    { up: 1, down: 0, loadBalancerBackendAddresses: [] },
    { loadBalancerBackendAddresses: {} },
    { up: 1, loadBalancerBackendAddresses: [null] },
    { loadBalancerBackendAddresses: [{ state: 'Up' }] },
    { loadBalancerBackendAddresses: [{ ipAddress: 7, state: 'Up' }] },
    { up: 1, loadBalancerBackendAddresses: [{ ipAddress: '10.0.0.1' }] },
  ])('fails on the result %j', async (odd) => {
    const { simulator, ask } = await given();
    simulator.inject(output(() => odd));
    const { observation } = await ask();
    expect([observation?.state, observation?.failure?.code]).toEqual([undefined, 'UnexpectedAnswer']);
  });

  it.for([
    ['health.post', 'throttle', 'throttled'],
    ['health.post', 'busy', 'busy'],
    ['health.post', 'reset', 'unavailable'],
    ['health.post', 'fail-operation', 'unavailable'],
    ['operation.poll', 'forbidden', 'forbidden'],
    ['operation.poll', 'server-error', 'unavailable'],
  ] as const)('is sent once, though its %s meets the fault %s', async ([operation, fault, kind]) => {
    const { simulator, ask } = await given();
    simulator.inject({ match: { operation }, fault });
    const { observation, retryInMs } = await ask();
    expect([observation?.failure?.kind, observation?.deferred, retryInMs]).toEqual([kind, undefined, undefined]);
    expect(simulator.count({ operation: 'health.post' })).toBe(1);
  });

  it('gives its slot back while it has no budget, which is no failure', async () => {
    const { budget, ask, operations } = await given();
    budget.gate = () => Promise.reject(new Deferred('Used up', 6000));
    const { observation, retryInMs } = await ask();
    expect([observation?.deferred, observation?.failure, retryInMs, operations()]).toEqual([true, undefined, 6000, []]);
  });
});

describe('permissions', () => {
  it('are read page by page, within the budget', async () => {
    const { simulator, budget, carryOut, edge } = await given({ pageSize: 1, allowedActions: ['*/read'] });
    simulator.configure({ roles: [{ scope: edge.id, actions: ['*'], notActions: ['*/delete'] }] });
    expect((await carryOut(permissionsOf(edge.id))).observation?.state).toEqual({
      kind: 'permissions',
      grants: [
        { actions: ['*/read'], notActions: [] },
        { actions: ['*'], notActions: ['*/delete'] },
      ],
    });
    expect(budget.taken.map(({ operation }) => operation)).toEqual(['permissions.list', 'permissions.list']);
    const gone = permissionsOf(`${resourceGroupOf(edge.id)}-gone`);
    expect((await carryOut(gone)).observation?.state).toEqual({ kind: 'missing' });
  });

  it.for([{}, { value: [null] }, { value: [{ actions: '*' }] }, { value: [{ actions: ['*'], notActions: [1] }] }])(
    'are unknown from the answer %j',
    async (odd) => {
      const { simulator, carryOut, edge } = await given();
      simulator.inject({ fault: { kind: 'rewrite', edit: () => odd } });
      expect((await carryOut(permissionsOf(edge.id))).observation?.failure?.code).toBe('UnexpectedAnswer');
    },
  );

  it('are needed on what a NIC refers to, and equal lists are kept once', async () => {
    const { simulator, azure } = await given();
    const [vm] = ['a', 'b'].map((name) => simulator.addVirtualMachine({ name }));
    const state = await azure.read(virtualMachineListOf(vm!.id));
    const [a, b] = state.kind === 'virtualMachineList' ? state.virtualMachines : [];
    expect(a?.references).toContainEqual(expect.stringContaining(`${idOf(simulator.virtualNetworkID)}/subnets/`));
    expect(a?.references).toBe(b?.references);
  });
});

it.for([
  ['ScopeLocked', 409, 'rejected'],
  ['DenyAssignmentAuthorizationFailed', 403, 'forbidden'],
  ['RequestDisallowedByPolicy', 403, 'rejected'],
] as const)('a write refused with %s keeps that code, and is not tried again', async ([code, status, kind]) => {
  const { simulator, carryOut, edge, web, logged } = await given();
  simulator.inject({
    match: { operation: 'pool.put' },
    fault: { kind: 'error', status, code, message: "Blocked by 'migration is in progress'." },
  });
  const { observation } = await carryOut(edge, inPool(web, [add('10.0.0.2', { node: 'edge-2' })]));
  expect([observation?.writeFailures, simulator.writes.length]).toMatchObject([[{ code, kind }], 1]);
  expect(logged).toMatchObject([{ code, changes: ['add 10.0.0.2 of node edge-2'] }]);
});
