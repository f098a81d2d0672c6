/** The planner's input as it would be if every write of a plan succeeded. It copies effects, and decides nothing. */
import type { PlanInput } from '../../plan/input.ts';
import { lookAt } from '../../plan/observed/identities.ts';
import { Machines } from '../../plan/observed/machines.ts';
import type { Plan } from '../../plan/pass/result.ts';
import type { Outcome } from '../../plan/pool/outcomes.ts';
import type { PoolPlan } from '../../plan/pool/pool.ts';
import type { ClusterNode } from '../../types/cluster.ts';
import { canonical, type IPFamily, parentOf } from '../../types/ids.ts';
import { fieldManagerOf, type LabelPatch, patchesOf } from '../../types/labels.ts';
import type { PoolState, State } from '../../types/observation.ts';
import type { ObservedState } from '../../types/observed.ts';

export function afterStep(input: PlanInput, { pools, labels }: Plan): PlanInput {
  const observed = new Map(input.observed);
  const machines = machinesIn(input);
  for (const pool of pools.values()) writePool(observed, pool, machines);
  const patches = Map.groupBy(patchesOf(labels), ({ node }) => node.uid);
  const nodes = input.cluster.nodes.map((node) => (patches.get(node.uid) ?? []).reduce(patched, node));
  const kept = [...pools.values()].flatMap(({ ledger, foreignLedger }) => ledger ?? foreignLedger ?? []);
  const ledgers = new Map(kept.map((ledger) => [ledger.pool, ledger]));
  return { ...input, observed, ledgers, cluster: { ...input.cluster, nodes } };
}

/** Looks up machines in what has been read, and asks for nothing. */
export function machinesIn(input: PlanInput): Machines {
  return new Machines(lookAt(input), input.stamp);
}

function writePool(observed: Map<string, ObservedState>, { id, outcomes, policy }: PoolPlan, machines: Machines): void {
  const written = [...outcomes.values()].filter(({ change }) => change);
  if (written.length === 0 || !policy) return;
  edit(observed, parentOf(id), (state) => {
    if (state.kind !== 'loadBalancer') return state;
    const pools = state.pools.map((pool) =>
      canonical(pool.id) === id ? withMembers(pool, written, machines, policy.family) : pool,
    );
    return { ...state, pools };
  });
  for (const { key, readBackFrom, change } of written.filter(({ kind }) => kind === 'model')) {
    edit(observed, readBackFrom, (state) => {
      if (state.kind !== 'scaleSetList') return state;
      const scaleSets = state.scaleSets.map((model) => {
        const others = model.pools.filter((pool) => pool !== id);
        return model.id === key ? { ...model, pools: change?.action === 'add' ? [...others, id] : others } : model;
      });
      return { ...state, scaleSets };
    });
  }
}

/** Dates the edited read after every real one, since real reads do not show the simulated writes. */
function edit(observed: Map<string, ObservedState>, target: string, change: (state: State) => State): void {
  const known = observed.get(target);
  if (!known?.read) return;
  observed.set(target, { ...known, read: { ...known.read, state: change(known.read.state), at: Infinity } });
}

function withMembers(pool: PoolState, written: readonly Outcome[], machines: Machines, family: IPFamily): PoolState {
  const addresses = new Map(pool.addresses.map((address) => [address.ip, address]));
  const configurations = new Map(pool.interfaces.map((id) => [id, pool.configurations?.[id] ?? []]));
  for (const { key, kind, target, change } of written) {
    const removed = change?.action === 'remove';
    if (kind === 'address') {
      const name = addresses.get(key)?.name ?? change?.name ?? key;
      if (removed) addresses.delete(key);
      else addresses.set(key, { name, ip: key, down: change?.action === 'drain' || undefined });
    } else if (kind === 'machine') {
      const machine = target === key ? machines.virtualMachine(key) : undefined;
      const shownAs = typeof machine === 'object' ? machine.primaryInterface : key;
      const main = machines.mainOf(key)?.[family];
      const others = main === undefined ? [] : (configurations.get(shownAs) ?? []).filter((name) => name !== main);
      if (removed && others.length === 0) configurations.delete(shownAs);
      else configurations.set(shownAs, removed ? others : [...others, main ?? '']);
    }
  }
  return {
    ...pool,
    failed: undefined,
    updating: undefined,
    addresses: [...addresses.values()],
    interfaces: [...configurations.keys()],
    configurations: Object.fromEntries(configurations),
  };
}

/** Mimics server-side apply: other managers lose a label whose value we change, and share one whose value we keep. */
export function patched(node: ClusterNode, { binding, labels: applied, record, changes }: LabelPatch): ClusterNode {
  const labels = new Map(Object.entries(node.labels));
  const overwritten = changes.filter(({ from, to }) => from !== to);
  for (const { key, to } of overwritten) {
    if (to === undefined) labels.delete(key);
    else labels.set(key, to);
  }
  const ours = fieldManagerOf(binding);
  const others = node.labelWriters
    .filter(({ manager }) => manager !== ours)
    .map(({ manager, keys }) => ({ manager, keys: keys.filter((key) => !overwritten.some((one) => one.key === key)) }));
  return {
    ...node,
    labels: Object.fromEntries(labels),
    labelWriters: [...others, { manager: ours, keys: Object.keys(applied) }],
    ownedLabels: { ...node.ownedLabels, [binding]: record },
  };
}
