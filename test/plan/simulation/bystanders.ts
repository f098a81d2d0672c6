/** Bindings beside those that the oracle follows. They must not disturb them, and have simple rules of their own. */
import type { Pass } from '../../../src/controller/reconciler.ts';
import { sameJSON } from '../../../src/json/equal.ts';
import { plan } from '../../../src/plan/plan.ts';
import { patchesOf } from '../../../src/types/labels.ts';
import { ASSISTED, isSet, POOLS, type PoolChange } from './azure.ts';
import { bindingOf, EXCLUDE } from './cluster.ts';
import * as rules from './rules.ts';
import type { Simulation } from './simulation.ts';

export const ASSIST = 'assist';
export const RIVAL = 'rival';

/** Plans the pass again beside a dry run that is older than every binding, and disagrees with them on all it can. */
export function checkDryRunIsHarmless({ azure, oracle }: Simulation, { input, plan: actual }: Pass): void {
  const terms = { groups: ['blue', 'green', 'rolling', 'lone'], pools: POOLS, minMembers: 9, maxPerWindow: 1 };
  for (const family of ['IPv4', 'IPv6'] as const) {
    const dryRun = bindingOf(azure.kind, 'dry', { ...terms, family, drainSeconds: 3000, labelled: true, dryRun: true });
    const beside = plan({ ...input, cluster: { ...input.cluster, bindings: [dryRun, ...input.cluster.bindings] } });
    const [expected, got] = [actual, beside].map(({ writes, pools, labels }) => ({
      writes: Object.fromEntries(writes),
      ledgers: [...pools.values()].map(({ ledger }) => ledger),
      labels: patchesOf(labels),
    }));
    if (!sameJSON(expected, got)) oracle.fail(`A dry run for ${family} changes what other bindings write`);
  }
}

/** Assist removes what is excluded, restores what was, and does nothing else. */
export class AssistOracle {
  readonly #sim: Simulation;
  readonly #everLabelled = new Set<string>();

  constructor(sim: Simulation) {
    this.#sim = sim;
  }

  planned(changes: readonly PoolChange[]): void {
    const sim = this.#sim;
    for (const node of sim.cluster.nodes.filter(({ labels }) => labels[EXCLUDE] !== undefined)) {
      this.#everLabelled.add(sim.oracle.memberOf(node));
    }
    for (const { action, member } of changes) {
      const nodes = isSet(member) ? rules.nodesOn(sim, member) : [rules.nodeBehind(sim, member) ?? []].flat();
      const restores = isSet(member) || this.#everLabelled.has(member);
      const right =
        action === 'remove'
          ? nodes.length > 0 && nodes.every(rules.isExcluded)
          : action === 'add' && restores && nodes.some(({ labels }) => labels[EXCLUDE] === undefined);
      if (!right) sim.oracle.fail(`Assist ordered "${action} ${member}"`);
    }
  }
}

export function checkBystanders(sim: Simulation): void {
  const { azure, cluster, oracle } = sim;
  if (cluster.binding(RIVAL) && sim.state(RIVAL) !== 'Stalled BindingConflict') {
    oracle.fail(`The newer of two bindings that disagree comes to rest as ${sim.state(RIVAL)}`);
  }
  const excluded = cluster.binding(ASSIST) && !isLastHeld(sim) ? cluster.nodes.filter(rules.isExcluded) : [];
  const left = excluded.find((node) => azure.slot(ASSISTED, oracle.memberOf(node)));
  if (left) oracle.fail(`Assist leaves the excluded ${left.name} in its pool`);
}

/** Assist holds the excluded members while no other Ready Node is in its pool. */
function isLastHeld(sim: Simulation): boolean {
  const others = sim.cluster.nodes.filter(({ labels, readySince }) => labels[EXCLUDE] === undefined && readySince);
  return !others.some((node) => sim.azure.slot(ASSISTED, sim.oracle.memberOf(node)));
}
