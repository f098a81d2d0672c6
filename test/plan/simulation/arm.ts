/** Resource Manager in front of the fake Azure: etags, operations that take time, and the faults that a test asks for. */
import type { ArmResponse } from '../../../src/azure/failure.ts';
import type { ConditionalWrite as Put } from '../../../src/azure/transport.ts';
import type { Call } from '../../../src/budget/buckets.ts';
import type { FailureKind } from '../../../src/types/failure.ts';
import type { Order } from '../../../src/types/order.ts';
import { bodyOf, subjectOf } from './arm-json.ts';
import { changesOf, type FakeAzure, type PoolChange } from './azure.ts';

/** `discarded`: accepted and not applied. `unanswered`: applied, and its answer lost. `failed`: applied, and then Failed. */
export type Fate = 'applied' | 'rejected' | 'discarded' | 'unanswered' | 'failed';

const STATUSES = { forbidden: 403, rejected: 400, throttled: 429, busy: 412, unavailable: 503, unverified: 500 };

/** One request that Azure has accepted and not yet carried out. */
export interface Write {
  readonly order: Order;
  readonly changes: readonly PoolChange[];
  readonly sentAt: number;
}

/** Gives the response as of the moment when it is called. */
export type Answer = () => ArmResponse;

export interface Faults {
  fate: (write: Write) => Fate;
  /** By the target of the job that reads. */
  readFailure: (target: string) => FailureKind | undefined;
  /** Whether an operation is still not over. */
  slow: (write: Write) => boolean;
  /** How long every operation takes. */
  operationMs: number;
  /** The code of every failure, if not one made from its kind. */
  code: string | undefined;
}

export interface ArmOptions {
  readonly azure: FakeAzure;
  readonly now: () => number;
  readonly onSend: (write: Write) => void;
  readonly onLand: (write: Write) => void;
  /** The worker has sent what no order asks for. */
  readonly onOffence: (problem: string) => never;
}

export class FakeArm {
  readonly #options: ArmOptions;
  readonly #faults: Faults;
  readonly #fates = new WeakMap<Write, Fate>();
  /** By the link to poll. */
  readonly #operations = new Map<string, Write>();
  /** The writes of IP pools whose end a late read may not show yet. */
  #ended: { write: Write; at: number }[] = [];
  #requests = 0;
  /** By load balancer, model or machine. An operation outlives the worker that began it. */
  readonly running = new Map<string, Write>();

  constructor(options: ArmOptions, faults: Faults) {
    this.#options = options;
    this.#faults = faults;
  }

  /** When time alone ends the operation. */
  endOf(write: Write): number {
    return this.#faults.slow(write) ? Infinity : write.sentAt + this.#faults.operationMs;
  }

  read(target: string, call: Call, url: string): ArmResponse {
    const kind = this.#faults.readFailure(target);
    if (kind) return this.#failure(kind);
    if (call.operation.endsWith('.poll')) return this.#poll(this.#operations.get(url)!);
    const { azure, now } = this.#options;
    // A late read of an IP pool is the pool as it was, so one from the middle of an operation still says Updating.
    const asOf = now() - azure.lagMs;
    this.#ended = this.#ended.filter(({ at }) => at > asOf);
    const seemRunning = this.#ended.flatMap(({ write }) => (write.sentAt <= asOf ? write : []));
    const running = [...this.running.values(), ...seemRunning].flatMap(({ changes }) => changes);
    const body = bodyOf(azure, call, running);
    return body ? this.#response(200, body) : this.#error(404, 'ResourceNotFound');
  }

  /** The write begins at once, and only its answer waits. `order` is the one that stands. */
  put(order: Order | undefined, call: Call, { etag, body }: Put): Answer {
    const { azure, now, onSend, onOffence } = this.#options;
    const subject = subjectOf(call);
    const exists = [azure.pools, azure.sets, azure.machines].some((all) => all.has(call.resource) || all.has(subject));
    if (!order) return onOffence(`${subject} is written without an order`);
    if (!exists) return () => this.#error(404, 'ResourceNotFound');
    if (etag !== azure.etagOf(subject)) return () => this.#error(412, 'PreconditionFailed');
    if (this.running.has(subject)) return () => this.#error(409, 'AnotherOperationInProgress');

    const write = { order, changes: this.#changesIn(order, call, body), sentAt: now() };
    if (azure.refuses(write.changes)) return () => this.#failure('rejected');
    onSend(write);
    this.running.set(subject, write);
    return () => this.#answer(subject, write);
  }

  land(subject: string, write: Write): void {
    const { azure, now, onLand } = this.#options;
    if (azure.kind === 'IP') this.#ended.push({ write, at: now() });
    const fate = azure.refuses(write.changes) ? 'rejected' : this.#faults.fate(write);
    this.running.delete(subject);
    this.#fates.set(write, fate);
    if (fate !== 'rejected') azure.touch(subject);
    if (fate === 'rejected' || fate === 'discarded') return;
    azure.apply(write.changes);
    for (const { member } of write.changes) azure.failed[fate === 'failed' ? 'add' : 'delete'](member);
    onLand(write);
  }

  /** How the body differs from what Azure holds, as changes of the order. For a Failed resource, all that it repeats. */
  #changesIn(order: Order, call: Call, body: object): PoolChange[] {
    const { azure, onOffence } = this.#options;
    const subject = subjectOf(call);
    const ordered = changesOf(order);
    const differences =
      call.operation === 'pool.put' ? addressChanges(azure, call.resource, body) : poolChanges(azure, subject, body);
    const changes = differences.map((change) => {
      const { pool, member, action } = change;
      const asked = ordered.find((one) => one.pool === pool && one.member === member && one.action === action);
      return asked
        ? { ...asked, ...change }
        : onOffence(`"${action} ${member}" in ${pool} is written, and not ordered`);
    });
    const repeated = ordered.filter(
      ({ pool, member, action }) =>
        member === subject &&
        azure.failed.has(member) &&
        !changes.some((change) => change.pool === pool) &&
        azure.carries(pool, member) === (action === 'add'),
    );
    if (changes.length + repeated.length === 0) onOffence(`A write of ${subject} changes nothing`);
    return [...changes, ...repeated];
  }

  /** An operation that is already over needs no poll, unless it has failed. */
  #answer(subject: string, write: Write): ArmResponse {
    const { azure, now } = this.#options;
    if (this.running.get(subject) === write && now() >= this.endOf(write)) this.land(subject, write);
    const fate = this.#fates.get(write);
    if (fate === 'rejected') return this.#failure('rejected');
    if (fate === 'unanswered') return this.#failure('unavailable');
    if (fate === 'applied' || fate === 'discarded') return this.#response(200, {});
    if (!fate) azure.touch(subject);
    const link = `operations/${this.#operations.size}`;
    this.#operations.set(link, write);
    return this.#response(201, {}, { 'azure-asyncoperation': link });
  }

  #poll(write: Write): ArmResponse {
    const fate = this.#fates.get(write);
    if (fate === 'unanswered') return this.#failure('unavailable');
    if (fate !== 'rejected' && fate !== 'failed')
      return this.#response(200, { status: fate ? 'Succeeded' : 'Running' });
    return this.#response(200, { ...(this.#failure('rejected').body as object), status: 'Failed' });
  }

  #failure(kind: FailureKind): ArmResponse {
    return this.#error(STATUSES[kind], this.#faults.code ?? `Code-${kind}`);
  }

  #error(status: number, code: string): ArmResponse {
    return this.#response(status, { error: { code, message: 'No.' } });
  }

  #response(status: number, body: object, headers = {}): ArmResponse {
    return { status, body, headers: { ...headers, 'x-ms-request-id': `request-${this.#requests++}` } };
  }
}

function addressChanges(azure: FakeAzure, pool: string, body): PoolChange[] {
  const entries = body.properties.loadBalancerBackendAddresses;
  const kept = new Set(entries.map(({ properties }) => properties.ipAddress));
  const removed = [...azure.pools.get(pool)!.keys()].filter((member) => !kept.has(member));
  const others = entries.flatMap(({ name, properties: { ipAddress: member, adminState } }) => {
    if (!azure.slot(pool, member)) return { pool, member, action: 'add', name };
    const down = adminState === 'Down';
    return down === azure.carries(pool, member) ? { pool, member, action: down ? 'drain' : 'undrain' } : [];
  });
  return [...others, ...removed.map((member) => ({ pool, member, action: 'remove' }))];
}

/** The body is that of a model, an instance or a NIC. */
function poolChanges(azure: FakeAzure, member: string, body): PoolChange[] {
  const { virtualMachineProfile, networkProfileConfiguration } = body.properties;
  const profile = virtualMachineProfile?.networkProfile ?? networkProfileConfiguration;
  const [configuration] = (profile?.networkInterfaceConfigurations[0] ?? body).properties.ipConfigurations;
  const goal = new Set<string>(configuration.properties.loadBalancerBackendAddressPools.map(({ id }) => id));
  return [...new Set([...azure.pools.keys(), ...goal])]
    .filter((pool) => goal.has(pool) !== azure.carries(pool, member))
    .map((pool) => ({ pool, member, action: goal.has(pool) ? 'add' : 'remove' }));
}
