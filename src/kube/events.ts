import { randomBytes } from 'node:crypto';
import type { CoreV1Event } from '@kubernetes/client-node';
import { API_VERSION, type Binding, KIND } from '../api/binding.ts';
import { MAX_MESSAGE_LENGTH } from '../api/limits.ts';
import { monotonicNow } from '../telemetry/clock.ts';
import { cut } from '../text/cut.ts';
import { visibleLine } from '../text/visible.ts';
import type { LabelPatch } from '../types/labels.ts';
import { hasStatus } from './client.ts';
import type { Json } from './objects.ts';
import type { KubeAccess } from './watch.ts';

/** The API server keeps the events of cluster-scoped objects here. */
export const EVENTS_NAMESPACE = 'default';
const EVENTS_PATH = `/api/v1/namespaces/${EVENTS_NAMESPACE}/events`;

const QUIET_MS = 10 * 60_000;
const RETRY_MS = 30_000;
const MAX_REMEMBERED = 2_000;
/** Leaves room in an event's name for its suffix. */
const MAX_NAME_LENGTH = 200;
const BURST = 200;
const MS_PER_EVENT = 500;
/** Tokens that a Node's event may not use. Joins then cannot crowd out removals, nor removals a binding's warnings. */
const RESERVE = { routine: 120, other: 40 };

type InvolvedObject = Readonly<Record<'apiVersion' | 'kind' | 'name' | 'uid', string>>;

interface EventDraft {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** Set if the event reports an action and not a state. A repeat is then counted at once, and not suppressed. */
  readonly occurrence?: true;
}

interface EventsOptions extends KubeAccess {
  readonly identity: string;
  readonly now?: () => number;
}

interface Series {
  readonly name: string;
  readonly firstAt: number;
  /** How many times it has been written. */
  count: number;
  quietUntil: number;
}

/** Kubernetes events on bindings and Nodes. An event that is over the rate, or cannot be written, is dropped. */
export class Events {
  readonly #options: EventsOptions;
  readonly #now: () => number;
  /** Least recently written first. */
  readonly #series = new Map<string, Series>();
  #queue = Promise.resolve();
  #queued = 0;
  #tokens = BURST;
  #refilledAt: number;

  constructor(options: EventsOptions) {
    this.#options = options;
    this.#now = options.now ?? monotonicNow;
    this.#refilledAt = this.#now();
  }

  emit({ metadata: { name, uid } }: Binding, event: EventDraft): void {
    this.#emit({ apiVersion: API_VERSION, kind: KIND, name, uid }, event, 0);
  }

  /** A `routine` event is the first to be dropped when there are too many. */
  emitOnNode({ name, uid }: LabelPatch['node'], event: Pick<EventDraft, 'reason' | 'message'>, routine: boolean): void {
    const subject = { apiVersion: 'v1', kind: 'Node', name, uid };
    this.#emit(subject, { ...event, type: 'Normal', occurrence: true }, RESERVE[routine ? 'routine' : 'other']);
  }

  #emit(subject: InvolvedObject, { type, reason, message, occurrence }: EventDraft, reserve: number): void {
    const now = this.#now();
    const event = { type, reason, message: cut(visibleLine(message), MAX_MESSAGE_LENGTH) };
    const key = [subject.uid, type, reason, event.message].join(' ');
    const known = this.#series.get(key);
    if (known && !occurrence && now < known.quietUntil) return;
    const about = { [subject.kind === KIND ? 'binding' : 'node']: subject.name, reason };
    if (!this.#takeToken(now, reserve)) return this.#options.log.debug(about, 'Dropped an event');

    const name = `${subject.name.slice(0, MAX_NAME_LENGTH).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}`;
    const series = known ?? { name, firstAt: Date.now(), count: 0, quietUntil: 0 };
    series.quietUntil = now + QUIET_MS;
    this.#series.delete(key);
    this.#series.set(key, series);
    const [oldest] = this.#series.keys();
    if (oldest !== undefined && this.#series.size > MAX_REMEMBERED) this.#series.delete(oldest);

    const happenedAt = Date.now();
    this.#queued++;
    this.#queue = this.#queue
      .then(() => this.#write(subject, event, series, happenedAt))
      .catch((err: unknown) => {
        series.quietUntil = this.#now() + RETRY_MS;
        this.#options.log.warn({ err, ...about }, 'Cannot record an event');
      })
      .finally(() => this.#queued--);
  }

  /** Resolves once every event emitted so far has been written or given up. */
  flush(): Promise<void> {
    return this.#queue;
  }

  #takeToken(now: number, reserve: number): boolean {
    this.#tokens = Math.min(BURST, this.#tokens + Math.max(0, now - this.#refilledAt) / MS_PER_EVENT);
    this.#refilledAt = now;
    if (this.#tokens < 1 + reserve || this.#queued >= BURST - reserve) return false;
    this.#tokens--;
    return true;
  }

  async #write(subject: InvolvedObject, event: EventDraft, series: Series, at: number): Promise<void> {
    const { client, identity } = this.#options;
    const latest = { count: series.count + 1, lastTimestamp: new Date(at).toISOString() };
    try {
      await client.create(EVENTS_PATH, {
        metadata: { name: series.name },
        involvedObject: subject,
        source: { component: 'poolbinder' },
        reportingComponent: 'poolbinder',
        reportingInstance: identity,
        firstTimestamp: new Date(series.firstAt).toISOString(),
        ...event,
        ...latest,
      } satisfies Json<CoreV1Event>);
    } catch (error) {
      // Creating first also covers a repeat whose earlier event has expired.
      if (!hasStatus(error, 409)) throw error;
      await client.patch(`${EVENTS_PATH}/${series.name}`, latest, { type: 'merge' });
    }
    series.count = latest.count;
  }
}
