/** Every member and model that a pool's bindings have a desired state for, beside what Azure shows of it. */
import type { ClusterNode } from '../../types/cluster.ts';
import type { Entry } from '../../types/ledger.ts';
import type { Claim } from '../bindings/claims.ts';
import { activeClaims, type PoolContext } from '../bindings/pool-context.ts';
import { listings } from './address-source.ts';
import { type DesiredMember, DesiredMembers } from './desired-members.ts';
import { evidenceIn, locate, type Located } from './evidence.ts';
import { preventLockOut } from './nic/cloud-provider.ts';
import { yieldToOlderBindings } from './nic/one-load-balancer.ts';
import { addScaleSets, type PartialSet } from './nic/scale-sets.ts';
import { nodeCandidates } from './node-source.ts';
import { addOrphans } from './orphans.ts';
import { boundsOf, type Presence } from './presence.ts';
import { isRunning } from './select.ts';
import { underStandby } from './standby.ts';
import { type Candidate, WANTED } from './state.ts';

export interface Member extends DesiredMember, Located {
  /** For an unsure member, the possibility that leaves work to do: in the pool if it is to leave, and otherwise out. */
  readonly presence: Presence;
  /** Azure's reads and our last write contradict each other. */
  readonly unsure: boolean;
  readonly entry?: Entry;
  /** The Node behind the member, selected or not. */
  readonly behind?: ClusterNode;
  /** An inbound member whose Node is NotReady or shut down. It stays in the pool, and takes no traffic. */
  readonly stopped: boolean;
  /** Present for a fixed address, also while it leaves because the spec no longer lists it. */
  readonly fixed?: Entry['listed'];
}

export interface PoolMembers {
  readonly members: readonly Member[];
  /** By binding. */
  readonly candidates: ReadonlyMap<string, readonly Candidate[]>;
  readonly partialSets: readonly PartialSet[];
}

export function isToBeAdded({ desired, presence }: Member): boolean {
  return desired.kind === 'wanted' && !desired.blocked && presence === 'out';
}

export function isPresent({ presence }: Pick<Member, 'presence'>): boolean {
  return presence === 'in' || presence === 'down';
}

export function membersOf(pool: PoolContext): PoolMembers {
  const draft = new DesiredMembers();
  const ofAddress = (key: string): Candidate => ({ key, name: key, desired: WANTED });
  const candidatesOf = (one: Claim): Candidate[] => [
    ...(one.addresses ?? []).map(ofAddress),
    ...nodeCandidates(pool, one),
  ];
  const candidates = new Map(activeClaims(pool).map((one) => [one.name, underStandby(pool, one, candidatesOf(one))]));
  for (const [name, ofBinding] of candidates) {
    const bindings = [name];
    for (const { key, desired, node } of ofBinding) if (key) draft.add(key, { desired, bindings, node });
  }
  const byNIC = pool.policy.membership === 'NIC';
  const partialSets = byNIC ? addScaleSets(pool, draft) : [];
  if (byNIC) {
    yieldToOlderBindings(pool, draft);
    preventLockOut(pool, draft);
  }
  addOrphans(pool, draft);

  const [evidenceOf, listingOf] = [evidenceIn(pool), listings(pool)];
  const members = [...draft.all].map(([key, { desired, bindings, node, byTags, leftBy }]): Member => {
    const located = locate(pool, key);
    const { kind, target, readBackFrom, scaleSet } = located;
    const { atLeast, atMost } = boundsOf(evidenceOf(located, desired));
    const entry = pool.ledger.entries[key];
    const fixed = listingOf(key, entry, { desired, bindings, node });
    const behind =
      node ?? (fixed ? undefined : entry?.node && pool.nodes.withUID(entry.node.uid)) ?? pool.nodes.behind(key);
    const stopped = pool.policy.servesConnections && behind !== undefined && !isRunning(behind);
    return {
      key,
      desired,
      bindings,
      node,
      byTags,
      leftBy,
      entry,
      presence: desired.kind === 'unwanted' ? atMost : atLeast,
      unsure: atLeast !== atMost,
      stopped,
      behind,
      fixed,
      kind,
      target,
      readBackFrom,
      scaleSet,
    };
  });
  return { members, candidates, partialSets };
}
