import { describe, expect, test } from 'vitest';
import type { Reason } from '../../src/api/reasons.ts';
import { planStatus } from '../../src/plan/status.ts';
import { API, TYPO, WEB } from './model/azure.ts';
import { EXCLUDE } from './model/cluster.ts';
import { bound, refuseAdditions, takeOutByHand, unbound } from './model/scenes.ts';

describe('Ready', () => {
  test('waits for a read that was ordered after the generation was seen', () => {
    const model = bound('IP');
    model.fleet.stopped = true;
    model.cluster.apply('web', { minMembers: 2 });
    model.run(5);
    expect([model.status().observedGeneration, model.state()]).toEqual([2, 'Reconciling NotVerified']);
    model.fleet.heal();
    model.run();
    expect(model.state()).toBe('Ready Converged');
  });

  test.for(['IP', 'NIC', 'Outbound'] as const)('survives %s churn for a minute, and no longer', (kind) => {
    const model = bound(kind);
    model.run(20);
    model.fleet.slow = () => true;
    model.addNode('late', 'blue');
    model.run(59);
    expect([model.state(), model.status().membersSummary]).toEqual(['Ready Converged', '3/4']);
    model.run(2);
    expect(model.state()).toBe('Reconciling Applying');
    model.fleet.heal();
    model.run();
    expect([model.state(), model.status().membersSummary]).toEqual(['Ready Converged', '4/4']);
  });

  test('survives endless churn, as long as each change is done within its minute', () => {
    const model = bound('NIC');
    const since = model.status().conditions![0]!.lastTransitionTime;
    for (let n = 0; n < 6; n++) {
      model.addNode(`late${n}`, 'blue');
      model.fleet.slow = ({ changes }) => changes[0]!.member === model.memberOf(`late${n}`);
      model.run(40);
    }
    expect(model.status().conditions).toMatchObject([{ reason: 'Converged', lastTransitionTime: since }]);
  });

  test('does not give open churn a new minute under a new leader', () => {
    const model = bound('NIC');
    model.fleet.slow = () => true;
    model.addNode('late', 'blue');
    model.run(50);
    model.restart();
    model.run(11);
    expect(model.state()).toBe('Reconciling Applying');
  });

  test.for([
    ['no worker runs', 'NotVerified'],
    ['Azure does not answer', 'AzureUnavailable'],
  ] as const)('is cleared by the third missed resync when %s', ([, reason]) => {
    const model = bound('IP');
    if (reason === 'NotVerified') model.fleet.stopped = true;
    else model.fleet.readFailure = () => 'unavailable';
    model.run(175);
    expect(model.state()).toBe('Ready Converged');
    model.run(15);
    expect(model.state()).toBe(`Reconciling ${reason}`);
    expect(model.members()).toHaveLength(3);
  });

  test('is not held back by Nodes that are excluded, not yet Ready or draining', () => {
    const model = bound('IP', { drainSeconds: 600 });
    model.addNode('late', 'blue', { ready: false });
    model.cluster.label('blue1', EXCLUDE, 'true');
    model.run(300);
    expect(model.state()).toBe('Ready Converged');
    expect(model.status().nodes).toMatchObject([
      { name: 'blue1', reason: 'Draining' },
      { name: 'late', reason: 'NotReady' },
    ]);
  });

  test('is true for a dry run, which counts what is undone and writes nothing else', () => {
    const model = bound('NIC', { dryRun: true });
    expect([model.state(), model.status().membersSummary]).toEqual(['Ready DryRun', '0/3']);
    expect([model.members(), model.ledgers.size]).toEqual([[], 0]);
    expect(model.cluster.binding('web')!.metadata.finalizers).toBeUndefined();
  });

  test.for(['IP', 'NIC', 'Outbound'] as const)('is not rewritten by a new leader of a %s binding', (kind) => {
    const model = bound(kind);
    model.addNode('lone', 'blue');
    model.run(5);
    const mark = model.journal.length;
    model.restart();
    model.run(600);
    expect(model.journal.slice(mark).filter((entry) => entry.kind !== 'order')).toEqual([]);
  });
});

describe('a neighbour that may still be coming', () => {
  const causes = {
    PoolNotFound: () => bound('IP', { pools: [TYPO] }),
    Forbidden: () => {
      const model = unbound('IP');
      model.fleet.readFailure = () => 'forbidden';
      model.cluster.apply('web');
      model.run(1);
      return model;
    },
    AzureRejected: () => {
      const model = unbound('NIC');
      refuseAdditions(model, 'blue2');
      model.cluster.apply('web');
      model.run(1);
      return model;
    },
  };

  describe.for(Object.entries(causes))('%s', ([reason, begin]) => {
    test('is Reconciling for two minutes, then Stalled', () => {
      const model = begin();
      model.run(117);
      expect(model.state()).toBe(`Reconciling ${reason}`);
      model.run(3);
      expect(model.state()).toBe(`Stalled ${reason}`);
    });

    test('keeps its clock across a restart', () => {
      const model = begin();
      model.run(90);
      model.restart();
      model.run(27);
      expect(model.state()).toBe(`Reconciling ${reason}`);
      model.run(3);
      expect(model.state()).toBe(`Stalled ${reason}`);
    });

    test('stays Stalled across a restart', () => {
      const model = begin();
      model.run(200);
      model.restart();
      model.run(5);
      expect(model.state()).toBe(`Stalled ${reason}`);
    });

    test('is not written again at each retry', () => {
      const model = begin();
      model.run(125);
      const status = model.status();
      model.run(900);
      expect(model.status()).toBe(status);
    });
  });

  test('is taken up at the next resync once it exists', () => {
    const model = unbound('IP');
    model.azure.pools.delete(API);
    model.cluster.apply('web', { pools: [API] });
    model.run(200);
    expect(model.state()).toBe('Stalled PoolNotFound');
    model.azure.pools.set(API, new Map());
    model.run(60);
    expect(model.state()).toBe('Ready Converged');
  });
});

describe('the order of reasons', () => {
  const DOCUMENTED: Reason[] = [
    ...(['PoolNotAllowed', 'PoolManagedByCloudProvider', 'BindingConflict', 'PoolKindMismatch'] as const),
    ...(['VirtualNetworkUnknown', 'PoolHasOutboundRule', 'WouldLockOutCloudProvider', 'OutboundAmbiguous'] as const),
    ...(['RemovalHeld', 'LabelConflict', 'Forbidden', 'PoolNotFound', 'ServiceNotFound', 'NoOutboundRule'] as const),
    ...(['PartialScaleSet', 'AzureRejected', 'QueueUnavailable', 'AzureUnavailable', 'NotVerified'] as const),
    ...(['Throttled', 'Contended', 'RemovalPaced', 'Applying'] as const),
  ];

  test('gives each reason its place and its condition, at first and after two minutes', () => {
    const { cluster } = unbound('IP');
    cluster.apply('web');
    const report = { binding: cluster.binding('web')!, pools: [], nodes: [], warnings: [] };
    const facts = { unread: false, found: true, readAt: 0, released: false };
    const policy = { allowedPools: [], cloudProviderLoadBalancers: [], resyncMs: 60_000 };
    for (const [rank, reason] of DOCUMENTED.entries()) {
      const findings = DOCUMENTED.slice(rank).map((later) => ({ reason: later, message: later }));
      const full = { ...report, ...facts, findings: findings.toReversed() };
      const first = planStatus(full, undefined, { now: 0, policy });
      const later = planStatus(full, first.onsets, { now: 120_000, policy });
      const typeBefore = (bound: Reason): string => (rank < DOCUMENTED.indexOf(bound) ? 'Stalled' : 'Reconciling');
      const ready = { type: 'Ready', status: 'False', reason };
      expect(first.status.conditions).toMatchObject([ready, { type: typeBefore('Forbidden'), reason }]);
      expect(later.status.conditions).toMatchObject([ready, { type: typeBefore('QueueUnavailable'), reason }]);
    }
  });

  test('shows the gravest of several pools, and the next when that is fixed', () => {
    const model = bound('IP');
    model.cluster.apply('web', { groups: ['typo'], pools: [TYPO, WEB] });
    model.run(1);
    expect(model.state()).toBe('Stalled RemovalHeld');
    model.cluster.apply('web', { groups: ['blue'] });
    takeOutByHand(model, 'blue1');
    model.fleet.slow = () => true;
    model.run(1);
    expect(model.state()).toBe('Reconciling PoolNotFound');
  });
});

test.for([
  [50, 0],
  [51, 1],
  [80, 30],
] as const)('of %i Nodes that are not plain members, status lists 50 and omits %i', ([count, nodesOmitted]) => {
  const model = bound('IP');
  for (let n = 0; n < count; n++) model.addNode(`late${n}`, 'blue', { ready: false });
  model.run(1);
  expect(model.status().nodes).toHaveLength(50);
  expect(model.status()).toMatchObject({ nodesOmitted, membersSummary: '3/3' });
});

test('a held Node is listed ahead of those that only wait', () => {
  const model = bound('IP', { minMembers: 100 });
  for (let n = 0; n < 60; n++) model.addNode(`a${n}`, 'blue', { ready: false });
  model.cluster.label('blue3', 'group', 'none');
  model.run(1);
  expect(model.status().nodes![0]).toMatchObject({ name: 'blue3', reason: 'RemovalHeld' });
});

test.for(['suspend', 'dryRun'])('a preview of paced removals is written once (%s)', (field) => {
  const model = bound('IP', { maxPerWindow: 1, minMembers: 0 });
  model.cluster.apply('web', { [field]: true, groups: ['typo'] });
  model.run(1);
  const status = model.status();
  expect(status.pools).toMatchObject([{ removing: 1, held: 2 }]);
  model.run(900);
  expect(model.status()).toBe(status);
});
