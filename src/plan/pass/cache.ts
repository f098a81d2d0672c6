/** Keeps the plan of each group that is at rest, for as long as nothing that it asked about has changed. */
import { sameJSON } from '../../json/equal.ts';
import { diff, sameItems } from '../../types/diff.ts';
import { NeighbourIndex, newAttacherIndex } from '../bindings/neighbours.ts';
import { ShapeCache } from '../labels/alike.ts';
import type { PassContext } from '../pool/pool.ts';
import { publishes } from '../services/publish.ts';
import { conclude, type GroupPlan, type PlannedPools, planPools, type Shared } from './group-plan.ts';
import { type Group, Grouping } from './groups.ts';
import { Recording } from './recording.ts';
import { type GroupedInput, type PassInput, PREMISES, TOUCHED } from './topics.ts';

/** A group whose pools are planned. */
interface GroupDraft {
  readonly planned: PlannedPools;
  readonly recording: Recording;
}

interface CachedPlan {
  readonly plan: GroupPlan;
  readonly recording: Recording;
  readonly topics: readonly string[];
  /** What the group's bindings took from `Shared`. */
  readonly share: unknown;
}

/** Call `begin` for each pass, and then `finish`. */
export class GroupCache {
  readonly #cached = new Map<Group, CachedPlan>();
  /** By topic: the cached groups that asked about it. */
  readonly #askers = new Map<string, Set<Group>>();
  readonly #drafts = new Map<Group, GroupDraft>();
  /** For `planLabels`. */
  readonly labels = new ShapeCache();
  readonly #attachers = newAttacherIndex();
  #grouping = new Grouping();
  #premises: readonly unknown[] = [];
  #last: GroupedInput | undefined;
  #pass!: PassContext;

  /** Drops the plans that this input has outdated. */
  begin(given: PassInput): Grouping {
    const { input, nodes } = given;
    const premises = Object.values(PREMISES).map((valueIn) => valueIn(given));
    const last = sameItems(premises, this.#premises) ? this.#last : undefined;
    const before = this.#grouping.groups;
    const grouping = (this.#grouping = last ? this.#grouping : new Grouping());
    grouping.update(input);
    const next = { ...given, claimants: grouping.claimants };
    this.#pass = { ...given, neighbours: new NeighbourIndex(grouping.claimants, this.#attachers, input, nodes) };
    this.#drafts.clear();

    // With other premises every group is a new object, so all the old ones are gone.
    for (const group of diff(before, grouping.groups).gone) this.#drop(group);
    const touched = new Set(last && Object.values(TOUCHED).flatMap((topicsOf) => topicsOf(last, next)));
    const suspects = new Set(touched.values().flatMap((topic) => this.#askers.get(topic) ?? []));
    for (const group of suspects) if (!this.#cached.get(group)?.recording.isCurrent(touched)) this.#drop(group);
    [this.#last, this.#premises] = [next, premises];
    return grouping;
  }

  poolsOf(group: Group): PlannedPools {
    return this.#unexpired(group)?.plan ?? this.#draftOf(group).planned;
  }

  /** The plan of each group. Only the groups in `sharing` can take anything from `shared`. */
  finish(groups: readonly Group[], sharing: ReadonlySet<Group>, shared: Shared): readonly GroupPlan[] {
    return groups.map((group) => {
      const cached = this.#unexpired(group);
      const share = sharing.has(group) ? shareOf(group, shared) : undefined;
      return cached && sameJSON(cached.share, share) ? cached.plan : this.#planAfresh(group, shared, share);
    });
  }

  #planAfresh(group: Group, shared: Shared, share: unknown): GroupPlan {
    this.#drop(group);
    const { planned, recording } = this.#draftOf(group);
    const plan = conclude(planned, shared, recording.context);
    if (isAtRest(plan, this.#pass)) this.#keep(group, { plan, recording, share, topics: recording.topics });
    return plan;
  }

  #unexpired(group: Group): CachedPlan | undefined {
    const cached = this.#cached.get(group);
    return cached && this.#pass.input.now < cached.plan.wakeAt ? cached : undefined;
  }

  #draftOf(group: Group): GroupDraft {
    const known = this.#drafts.get(group);
    if (known) return known;
    const recording = new Recording(this.#currentPass);
    const draft = { recording, planned: planPools(group, recording.context) };
    this.#drafts.set(group, draft);
    return draft;
  }

  readonly #currentPass = (): PassContext => this.#pass;

  #keep(group: Group, cached: CachedPlan): void {
    this.#cached.set(group, cached);
    for (const topic of cached.topics)
      this.#askers.set(topic, (this.#askers.get(topic) ?? new Set<Group>()).add(group));
  }

  #drop(group: Group): void {
    for (const topic of this.#cached.get(group)?.topics ?? []) {
      const askers = this.#askers.get(topic);
      if (askers?.delete(group) && askers.size === 0) this.#askers.delete(topic);
    }
    this.#cached.delete(group);
  }
}

function shareOf({ claimants }: Group, { labels, probedRules }: Shared): unknown {
  return claimants.map(({ binding }) => {
    const { name } = binding.metadata;
    const ofLabels = [labels.problems.get(name), labels.notes.get(name), labels.owners.has(name)];
    return [ofLabels, labels.lagging.has(name), binding.spec.health?.probes && probedRules];
  });
}

/**
 * Only a plan at rest is cached. A ledger that changes is stamped with the time of its pass, and the gate reads the
 * time for a member that is leaving, so neither plan would be right in a later pass.
 */
function isAtRest({ pools, bindings, faults }: GroupPlan, { input }: PassContext): boolean {
  if (faults.all.size > 0 || bindings.some(({ binding }) => publishes(binding) || binding.spec.standby)) return false;
  return pools.values().every(({ id, ledger, outcomes }) => {
    if (ledger !== input.ledgers.get(id)) return false;
    return outcomes.values().every(({ entry }) => !entry?.leaving);
  });
}
