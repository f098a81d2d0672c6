import type { BindingStatus } from '../api/binding.ts';
import { sameJSON } from '../json/equal.ts';
import type { BindingWrite } from './binding-writes.ts';

const WRITES_PER_ROUND = 10;
const ROUND_MS = 5_000;

/**
 * Spreads out the writes of status that change only messages or `status.nodes`. One new Node can appear in the status
 * of every binding, and each write costs the API server, every other watcher of bindings, and a pass.
 */
export class StatusPace {
  readonly #wake: (at: number) => void;
  /** UIDs of bindings, the longest wait first. */
  #waiting: readonly string[] = [];
  /** A turn lasts until the binding has been written, since a later pass may replace the write before it starts. */
  #turns = new Set<string>();
  #turnsLeft = 0;
  #roundEndsAt = -Infinity;

  /** `wake` asks for a new plan. */
  constructor(wake: (at: number) => void) {
    this.#wake = wake;
  }

  /** The writes that may start now, with the paced ones last. */
  due(writes: readonly BindingWrite[], now: number): BindingWrite[] {
    const { prompt = [], paced = [] } = Object.groupBy(writes, (write) => (canWait(write) ? 'paced' : 'prompt'));
    const withoutTurn = new Set(paced.filter((write) => !this.#turns.has(versionOf(write))).map(uidOf));
    const line = [...new Set([...this.#waiting.filter((uid) => withoutTurn.has(uid)), ...withoutTurn])];
    if (now >= this.#roundEndsAt && line.length > 0)
      [this.#turnsLeft, this.#roundEndsAt] = [WRITES_PER_ROUND, now + ROUND_MS];
    const admitted = line.splice(0, this.#turnsLeft);
    this.#turnsLeft -= admitted.length;
    this.#waiting = line;
    if (line.length > 0) this.#wake(this.#roundEndsAt);

    const waiting = new Set(line);
    const due = paced.filter((write) => !waiting.has(uidOf(write)));
    this.#turns = new Set(due.map(versionOf));
    return [...prompt, ...due];
  }
}

function uidOf({ report }: BindingWrite): string {
  return report.binding.metadata.uid;
}

function versionOf(write: BindingWrite): string {
  return `${uidOf(write)} ${write.report.binding.metadata.resourceVersion}`;
}

function canWait(write: BindingWrite): boolean {
  const stored = write.report.binding.status;
  return write.kind === 'status' && stored !== undefined && sameJSON(promptPartOf(stored), promptPartOf(write.status));
}

/** The part of a status that is written at once. It includes a hold's details, which `poolbinder approve` shows. */
function promptPartOf(status: BindingStatus): object {
  return {
    ...status,
    conditions: status.conditions?.map((condition) =>
      condition.reason === 'RemovalHeld' || condition.reason === 'Held' ? condition : { ...condition, message: '' },
    ),
    nodes: status.nodes?.filter(({ reason }) => reason === 'RemovalHeld') ?? [],
    nodesOmitted: undefined,
  };
}
