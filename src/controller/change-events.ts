/** An event on the Node and on the binding for each addition, drain, removal, and restored or deleted label, once it is done. */
import type { Binding } from '../api/binding.ts';
import type { Events } from '../kube/events.ts';
import { namesOf } from '../plan/bindings/claims.ts';
import { counted, type Note, someNames } from '../plan/problem.ts';
import type { LabelChange, LabelPatch } from '../types/labels.ts';
import type { Pass } from './reconciler.ts';

/** After an event on a binding, more of its kind gather for this long, and become one. */
const GATHER_MS = 10_000;

const WORDS = {
  Added: { reason: 'MemberAdded', preposition: 'to' },
  Draining: { reason: 'MemberDraining', preposition: 'from' },
  Removed: { reason: 'MemberRemoved', preposition: 'from' },
} as const;

type LabelStep = Note & { readonly verb: string };
const RESTORED: LabelStep = { reason: 'LabelRestored', verb: 'Restored', message: 'Another writer had changed it.' };
const ABSENT: LabelStep = { reason: 'LabelDeleted', verb: 'Deleted', message: 'It is listed in nodeLabels.absent.' };
const UNTRUE: LabelStep = { reason: 'LabelDeleted', verb: 'Deleted', message: 'It is only for members of the pools.' };

interface Kind {
  readonly reason: string;
  readonly noun: 'member' | 'node';
}

export class ChangeEvents {
  readonly #events: Events;
  /** By binding and kind of event: the names that have gathered since the last one. */
  readonly #gathering = new Map<string, { readonly names: string[]; readonly timer: NodeJS.Timeout }>();

  constructor(events: Events) {
    this.#events = events;
  }

  note({ changes }: Pass): void {
    for (const { node, change, pool, owners, message } of changes) {
      const { reason, preposition } = WORDS[change];
      const text = `${change} ${preposition} ${pool} for ${someNames(namesOf(owners))}. ${message}`;
      if (node) this.#events.emitOnNode(node, { reason, message: text }, change === 'Added');
    }
    const byBinding = changes.flatMap((one) => one.owners.map(({ binding }) => ({ ...one, binding })));
    const kinds = Map.groupBy(
      byBinding,
      (one) => `${one.binding.metadata.uid} ${one.pool} ${one.change} ${one.message}`,
    );
    for (const alike of kinds.values()) {
      const names = alike.map(({ name }) => name);
      for (const { binding, change, pool, message } of alike.slice(0, 1)) {
        const { reason, preposition } = WORDS[change];
        const describe = (who: string): string => `${change} ${who} ${preposition} ${pool}. ${message}`;
        this.#onBinding(binding, { reason, noun: 'member' }, names, describe);
      }
    }
  }

  noteLabels(binding: Binding, { node, changes }: LabelPatch): void {
    for (const [step, alike] of Map.groupBy(changes, (change) => labelStepOf(binding, change))) {
      if (!step) continue;
      const { reason, verb, message: why } = step;
      const what = `${verb} ${someNames(alike.map(({ key }) => key))}`;
      // A deleted label's value is kept nowhere else.
      const were = alike.flatMap(({ action, key, from }) => (action === 'delete' ? `${key}=${from}` : []));
      const before = were.length > 0 ? ` The node had ${someNames(were)}.` : '';
      const message = `${what} for ${binding.metadata.name}. ${why}${before}`;
      this.#events.emitOnNode(node, { reason, message }, step === ABSENT);
      this.#onBinding(binding, { reason, noun: 'node' }, [node.name], (who) => `${what} on ${who}. ${why}`);
    }
  }

  close(): void {
    for (const { timer } of this.#gathering.values()) clearTimeout(timer);
    this.#gathering.clear();
  }

  /** Writes one event now, and gathers those that follow with the same reason and wording. */
  #onBinding(binding: Binding, kind: Kind, names: readonly string[], describe: (who: string) => string): void {
    const { reason, noun } = kind;
    const key = `${binding.metadata.uid} ${reason} ${describe('')}`;
    const gathering = this.#gathering.get(key);
    if (gathering) return void gathering.names.push(...names);

    const who = names.length === 1 ? someNames(names) : `${counted(names.length, noun)} (${someNames(names)})`;
    this.#events.emit(binding, { type: 'Normal', reason, message: describe(who), occurrence: true });
    const later: string[] = [];
    const timer = setTimeout(() => {
      this.#gathering.delete(key);
      if (later.length > 0) this.#onBinding(binding, kind, later, describe);
    }, GATHER_MS).unref();
    this.#gathering.set(key, { names: later, timer });
  }
}

function labelStepOf({ spec }: Binding, { action, key }: LabelChange): LabelStep | undefined {
  if (action === 'restore') return RESTORED;
  if (action !== 'delete') return undefined;
  return spec.nodeLabels?.absent?.includes(key) ? ABSENT : UNTRUE;
}
