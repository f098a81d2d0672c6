/**
 * Finds what a pass has to look at again. A topic is the name of something that a rule can look up: a Node, a member,
 * a label, a target in Azure, a pool or a Service. Touching a topic needlessly costs only time.
 */
import { bothVersions, changedKeys, valuesOf } from '../../types/diff.ts';
import type { Claimant } from '../bindings/claims.ts';
import { attachesNICs } from '../bindings/neighbours.ts';
import type { PlanInput } from '../input.ts';
import type { ForeignLedger } from '../ledger/ownership.ts';
import { topicsOfNode, type NodeIndex } from '../observed/nodes.ts';

export const EVERY_PASS = 'every pass';
export const AKS_LOCK = 'the AKS Lease';

export interface PassInput {
  /** Its ledgers are only this cluster's. */
  readonly input: PlanInput;
  readonly nodes: NodeIndex;
  readonly foreignLedgers: ReadonlyMap<string, ForeignLedger>;
}

export interface GroupedInput extends PassInput {
  readonly claimants: readonly Claimant[];
}

/** Every plan rests on these, and they seldom change. When one does, no cached plan is used. */
export const PREMISES = {
  settings: ({ input }) => input.settings,
  resync: ({ input }) => input.resync,
  hourly: ({ input }) => input.hourly,
  wallOffset: ({ input }) => input.wallOffset,
  clusterID: ({ input }) => input.cluster.id,
  operatorNodes: ({ input }) => [...(input.cluster.operatorNodes ?? [])].join(),
  uninstalling: ({ input }) => input.cluster.uninstalling,
  bindingSeen: ({ input }) => input.bindingSeen,
  requestSeen: ({ input }) => input.requestSeen,
  nodeSeen: ({ input }) => input.nodeSeen,
  resourceGroups: ({ nodes }) => nodes.resourceGroups.join(),
} satisfies Record<string, (pass: PassInput) => unknown>;

/** For each kind of change from one pass to the next, the topics that it touches. */
export const TOUCHED = {
  everyPass: () => [EVERY_PASS],
  aksLock: (a, b) => (a.input.cluster.aksLock === b.input.cluster.aksLock ? [] : [AKS_LOCK]),
  services: (a, b) => changedKeys(a.input.cluster.services, b.input.cluster.services),
  observed: (a, b) => changedKeys(a.input.observed, b.input.observed),
  ledgers: (a, b) => bothVersions(valuesOf(a.input.ledgers), valuesOf(b.input.ledgers)).map(({ pool }) => pool),
  unreadableLedgers: (a, b) => changedKeys(a.input.unreadableLedgers, b.input.unreadableLedgers),
  foreignLedgers: (a, b) => changedKeys(a.foreignLedgers, b.foreignLedgers),
  nodes: (a, b) => bothVersions(a.input.cluster.nodes, b.input.cluster.nodes).flatMap((node) => topicsOfNode(node)),
  // Other groups see a binding through `Neighbours`: by the members that it has, and the machines that it selects.
  claimants: (a, b) =>
    bothVersions(a.claimants, b.claimants)
      .filter(attachesNICs)
      .flatMap(({ binding, ledgers }) => [
        ...ledgers.flatMap(({ entries }) => Object.keys(entries)),
        ...b.nodes.selectedBy(binding.spec).flatMap(({ machine }) => machine?.id ?? []),
      ]),
} satisfies Record<string, (before: GroupedInput, after: GroupedInput) => readonly string[]>;
