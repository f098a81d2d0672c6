// Every pass of every simulation is also planned from nothing and compared. These show that the comparison has teeth.
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Pass } from '../../src/controller/reconciler.ts';
import type { PlanInput } from '../../src/plan/input.ts';
import { QUESTIONS } from '../../src/plan/pass/recording.ts';
import { PREMISES, TOUCHED } from '../../src/plan/pass/topics.ts';
import { plan, PlanCache } from '../../src/plan/plan.ts';
import type { Cluster } from '../../src/types/cluster.ts';
import type { Ledger } from '../../src/types/ledger.ts';
import { API, INNER, type Kind, ownerOf, vmID, WEB } from './simulation/azure.ts';
import { bindingOf, EXCLUDE, OWNED, SERVICE, type Terms } from './simulation/cluster.ts';
import { FreshPlans } from './simulation/fresh-plan.ts';
import { bound } from './simulation/scenes.ts';
import type { Simulation } from './simulation/simulation.ts';

type Change = (input: PlanInput) => Partial<PlanInput>;

const later = ({ stamp }: PlanInput) => ({ ...stamp, sequence: stamp.sequence + 1 });
const inCluster =
  (change: (cluster: Cluster) => Partial<Cluster>): Change =>
  ({ cluster }) => ({ cluster: { ...cluster, ...change(cluster) } });
const withNode = (name: string, change: object): Change =>
  inCluster(({ nodes }) => ({ nodes: nodes.map((node) => (node.name === name ? { ...node, ...change } : node)) }));

async function lastPassOf(sim: Simulation): Promise<Pass> {
  let last: Pass | undefined;
  sim.onPass = (pass) => void (last = pass);
  sim.cluster.set({});
  await sim.run();
  return last!;
}

/** Plans `input` and then its changed form with one cache, and compares the second plan with a fresh one. */
function differenceAfter(input: PlanInput, change: Change): string | undefined {
  const [cache, check] = [new PlanCache(), new FreshPlans()];
  const [, second] = [input, { ...input, ...change(input) }].map((each) =>
    check.differenceIn({ input: each, plan: plan(each, new Map(), cache), changes: [] }),
  );
  return second;
}

/** A way to make the cache blind to one kind of dependency. */
type Blindness = () => unknown;

const question =
  (...names: (keyof typeof QUESTIONS)[]): Blindness =>
  () =>
    names.map((name) => vi.spyOn(QUESTIONS[name] as any, 'isSame').mockReturnValue(true));
const topics =
  (...names: (keyof typeof TOUCHED)[]): Blindness =>
  () =>
    names.map((name) => vi.spyOn(TOUCHED, name).mockReturnValue([]));
const premise =
  (name: keyof typeof PREMISES): Blindness =>
  () =>
    vi.spyOn(PREMISES as any, name).mockReturnValue(0);

const ABOUT_ONE_NODE = ['selectedBy', 'behind', 'withUID', 'named', 'onUniformSet'] as const;

/** An older binding, whose pool is on another load balancer of the same type. */
function withRival(kind: Kind, terms: Terms = {}): Change {
  const rival = bindingOf(kind, 'rival', { pools: [INNER], ...terms });
  return (input) => {
    const known = input.observed.get(ownerOf(WEB))!;
    const state: any = known.read!.state;
    const read = { ...known.read!, state: { ...state, pools: [{ ...state.pools[0], id: INNER }] } };
    const cluster = { ...input.cluster, bindings: [...input.cluster.bindings, rival] };
    return { cluster, observed: new Map([...input.observed, [ownerOf(INNER), { ...known, read }]]) };
  };
}

/** The same, with a ledger that has one of the machines of `web`, or one that `web` does not have. */
function withAttachingRival(groups: string[], member?: string): Change {
  const change = withRival('NIC', { groups });
  return (input) => {
    const ours = input.ledgers.get(WEB)!;
    const key = member ?? input.cluster.nodes[0]!.machine!.id;
    const ledger: Ledger = { ...ours, pool: INNER, entries: { [key]: { bindings: ['rival'], joinedAt: 0 } } };
    return { ...change(input), ledgers: new Map([...input.ledgers, [INNER, ledger]]) };
  };
}

const CASES: [string, Blindness[], Kind, Terms, Change][] = [
  ['a read of Azure', [question('observed'), topics('observed')], 'IP', {}, () => ({ observed: new Map() })],
  [
    'a ledger',
    [question('ledger'), topics('ledgers')],
    'IP',
    { groups: ['none'], minMembers: 0 },
    // It names no binding, so no binding's claims change with it.
    ({ cluster, now }) => {
      const terms = { pool: WEB, cluster: cluster.id, membership: 'IP', family: 'IPv4' } as const;
      return { ledgers: new Map([[WEB, { ...terms, entries: {}, removed: { '10.0.0.9': now }, reverts: {} }]]) };
    },
  ],
  [
    "another cluster's ledger",
    [question('foreignLedger'), topics('foreignLedgers')],
    'IP',
    { groups: ['none'], minMembers: 0 },
    () => {
      const terms = { pool: WEB, cluster: 'another', membership: 'IP', family: 'IPv4' } as const;
      return { ledgers: new Map([[WEB, { ...terms, entries: {}, removed: {}, reverts: {} }]]) };
    },
  ],
  [
    'an unreadable ledger',
    [question('unreadableLedger'), topics('unreadableLedgers')],
    'IP',
    {},
    () => ({ unreadableLedgers: new Map([[WEB, 'No.']]) }),
  ],
  [
    'a Service',
    [question('service'), topics('services')],
    'IP',
    { service: true },
    inCluster(() => ({ services: new Map([['shop/web', SERVICE]]) })),
  ],
  [
    'a selected Node',
    [question(...ABOUT_ONE_NODE), topics('nodes')],
    'IP',
    {},
    withNode('blue1', { labels: { group: 'blue', [EXCLUDE]: 'true' } }),
  ],
  [
    'a newly selected Node',
    [question('selectedBy'), topics('nodes')],
    'IP',
    {},
    withNode('green1', { labels: { group: 'blue' } }),
  ],
  [
    "a Node that takes a member's address",
    [question('behind'), topics('nodes')],
    'IP',
    {},
    withNode('green1', { addresses: { IPv4: '10.0.0.1' }, createdAt: Infinity }),
  ],
  ['the resync', [premise('resync')], 'IP', {}, (input) => ({ resync: later(input) })],
  [
    'the resync of egress',
    [question('egressResync'), topics('everyPass')],
    'Outbound',
    {},
    (input) => ({ egressResync: { ...input.egressResync, stamp: later(input) } }),
  ],
  ['the hour', [premise('hourly')], 'IP', {}, (input) => ({ hourly: later(input) })],
  ['an uninstall', [premise('uninstalling')], 'IP', {}, inCluster(() => ({ uninstalling: true }))],
  [
    "the cluster's id",
    [premise('clusterID')],
    'IP',
    { groups: ['none'], minMembers: 0 },
    inCluster(() => ({ id: 'another' })),
  ],
  [
    'the settings',
    [premise('settings')],
    'IP',
    {},
    ({ settings }) => ({ settings: { ...settings, allowedPools: [INNER] } }),
  ],
  [
    'when a generation was seen',
    [premise('bindingSeen')],
    'IP',
    {},
    (input) => ({ bindingSeen: () => ({ stamp: later(input), at: input.now }) }),
  ],
  [
    'a request',
    [premise('requestSeen')],
    'IP',
    {},
    (input) => ({ requestSeen: () => ({ stamp: later(input), at: input.now }) }),
  ],
  [
    'a reboot',
    [premise('nodeSeen')],
    'Outbound',
    {},
    (input) => ({ now: input.now + 2500, nodeSeen: () => later(input) }),
  ],
  [
    "the operator's pods",
    [premise('operatorNodes')],
    'Outbound',
    {},
    inCluster(() => ({ operatorNodes: new Set(['blue1']) })),
  ],
  [
    'a neighbour that gives egress',
    [question('egressClaims', 'outboundPoolsOf', 'attachersOf'), topics('everyPass', 'claimants')],
    'Outbound',
    {},
    withRival('Outbound'),
  ],
  [
    'a neighbour that has a member',
    [question('attachersOf'), topics('claimants')],
    'NIC',
    {},
    withAttachingRival(['none']),
  ],
  [
    'a neighbour that selects a member',
    [question('attachersOf'), topics('claimants')],
    'NIC',
    {},
    withAttachingRival(['blue'], vmID('other')),
  ],
];

test.for(CASES)(
  'a plan from the cache follows %s, and would not without that dependency',
  async ([, blindnesses, kind, terms, change]) => {
    const { input } = await lastPassOf(await bound(kind, terms));
    expect(differenceAfter(input, change)).toBeUndefined();
    onTestFinished(() => void vi.restoreAllMocks());
    for (const blind of blindnesses) {
      blind();
      expect(differenceAfter(input, change)).toContain('from the cache');
      vi.restoreAllMocks();
    }
  },
);

test.for([{}, { suspend: true }])("a Node's change plans only the pools that it concerns, beside %o", async (terms) => {
  const sim = await bound('IP');
  sim.cluster.apply('api', { groups: ['green'], pools: [API] });
  await sim.run(5);
  sim.cluster.apply('api', terms);
  await sim.run(5);
  const plansOf = ({ plan: { pools, preview } }: Pass) => [pools.get(WEB), (preview?.pools ?? pools).get(API)];
  const before = plansOf(await lastPassOf(sim));
  sim.cluster.label('blue1', 'unrelated', 'true');
  const after = plansOf(await lastPassOf(sim));
  expect(after.map((pool, index) => pool === before[index])).toEqual([false, true]);
});

test.for(['IP', 'NIC'] as const)('a %s pool that an excluded Node has left is not planned again', async (kind) => {
  const sim = await bound(kind);
  sim.cluster.label('blue1', EXCLUDE, 'true');
  await sim.run(200);
  const { input } = await lastPassOf(sim);
  const cache = new PlanCache();
  const later = { ...input, stamp: { ...input.stamp, sequence: input.stamp.sequence + 1 } };
  const [first, second] = [input, later].map((one) => plan(one, new Map(), cache).pools.get(WEB));
  expect([sim.members(), second === first]).toEqual([['blue2', 'blue3'], true]);
});

test("a Node's change asks nothing again on behalf of a group that it does not concern", async () => {
  const sim = await bound('NIC');
  sim.cluster.apply('api', { groups: ['green'], pools: [API] });
  await sim.run(5);
  const { input } = await lastPassOf(sim);
  const cache = new PlanCache();
  plan(input, new Map(), cache);
  const asked = vi.spyOn(QUESTIONS.ledger as any, 'answerIn');
  onTestFinished(() => void vi.restoreAllMocks());
  plan({ ...input, ...withNode('blue1', { cordonWriter: 'someone' })(input) }, new Map(), cache);
  expect(new Set(asked.mock.calls.map(([, pool]) => pool))).toEqual(new Set([WEB]));
});

test("the controller previews only a suspended binding's group, and reports what a whole preview would", async () => {
  const sim = await bound('NIC');
  sim.cluster.apply('api', { groups: ['green'], pools: [API], suspend: true });
  await sim.run(5);
  const { input, plan: actual } = await lastPassOf(sim);
  const whole = plan({ ...input, hypothetical: true });
  expect([actual, whole].map(({ preview }) => [...preview!.pools.keys()])).toEqual([[API], [WEB, API]]);
  expect(actual.reports.get('api')).toEqual(whole.reports.get('api'));
});

test('a plan from the cache follows a label of its binding that comes and goes on a Node that it does not select', async () => {
  const { input } = await lastPassOf(await bound('IP'));
  const leftOver = withNode('green1', {
    labels: { group: 'green', [OWNED]: 'true' },
    labelWriters: [{ manager: 'poolbinder/web', keys: [OWNED] }],
  });
  const labelled = { ...input, ...leftOver(input) };
  expect(plan(labelled).reports.get('web')!.problems).toMatchObject([{ reason: 'Applying' }]);
  expect([differenceAfter(input, leftOver), differenceAfter(labelled, () => input)]).toEqual([undefined, undefined]);
});
