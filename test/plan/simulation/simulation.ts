/** The controller's real reconciler and the real worker, between a fake cluster and a fake Azure, on a clock that only tests move. */
import type { BindingStatus } from '../../../src/api/binding.ts';
import { conditionOf } from '../../../src/api/terms.ts';
import { patched } from '../../../src/cli/simulate/after-step.ts';
import type { BindingWrite } from '../../../src/controller/binding-writes.ts';
import { type Pass, Reconciler } from '../../../src/controller/reconciler.ts';
import type { PlanSettings } from '../../../src/plan/input.ts';
import { createLog } from '../../../src/telemetry/log.ts';
import { type LabelPatch, patchesOf } from '../../../src/types/labels.ts';
import type { Ledger } from '../../../src/types/ledger.ts';
import type { Order } from '../../../src/types/order.ts';
import { changesOf, isSet, type Kind, FakeAzure, setID, type UpgradePolicy, vmID, WEB } from './azure.ts';
import { checkDryRunIsHarmless } from './bystanders.ts';
import { FakeCluster } from './cluster.ts';
import { FakeFleet } from './fleet.ts';
import { FreshPlans } from './fresh-plan.ts';
import { brokenLedgerRule } from './ledger-rules.ts';
import { Oracle } from './oracle.ts';

export const RESYNC_SECONDS = 60;
const LOG = createLog('silent');
const SETTINGS = { allowedPools: [], cloudProviderLoadBalancers: ['kubernetes'], resyncMs: RESYNC_SECONDS * 1000 };
const START = Date.UTC(2030, 0, 1);
const STEP_MS = 2;
/** Of the passes that write anything. Checking each would treble the time of a history. */
const DRY_RUN_EVERY = 5;
/** No history here needs this many steps in a row, so they can only be a loop. */
const MAX_STEPS = 3000;

export type Happening =
  | { readonly kind: 'order'; readonly at: number; readonly order: Order }
  | { readonly kind: 'write' | 'ledger' | 'status'; readonly at: number; readonly text: string };

export class Simulation {
  now = START;
  readonly azure: FakeAzure;
  readonly cluster: FakeCluster;
  readonly fleet: FakeFleet;
  readonly oracle: Oracle;
  readonly freshPlans = new FreshPlans();
  readonly journal: Happening[] = [];
  readonly ledgers = new Map<string, Ledger>();
  ledgersWritable = true;
  /** Pools whose ledger alone cannot be written. */
  readonly unwritable = new Set<string>();
  /** While this is set, each write of a ledger hangs, and puts here the call that lets it go on. */
  hungWrites: (() => void)[] | undefined;
  /** How far the controller's wall clock is ahead. */
  wallOffset = 0;
  /** Every warning that a pass has given, as `<reason>: <message>`. */
  readonly warnings = new Set<string>();
  onPass: ((pass: Pass) => void) | undefined;
  #epoch = 1;
  readonly #settings: PlanSettings;
  #reconciler: Reconciler;
  #wakeAt = 0;
  #passes = 0;

  constructor(kind: Kind, settings: Partial<PlanSettings> = {}) {
    this.#settings = { ...SETTINGS, ...settings };
    this.#reconciler = this.#newReconciler();
    const now = (): number => this.now;
    this.azure = new FakeAzure(kind, now);
    this.cluster = new FakeCluster(kind, now, () => this.#wake(0));
    this.fleet = new FakeFleet({
      now,
      azure: this.azure,
      onSend: (write) => this.oracle.sent(write),
      onOffence: (problem) => this.oracle.fail(problem),
      onLand: (write) => {
        this.oracle.landed(write);
        for (const { action, member, pool } of write.changes) this.#note('write', `${action} ${member} ${pool}`);
      },
      onAnswer: (observation, readAt) => {
        if (observation.stamp.epoch !== this.#epoch) return;
        this.oracle.observed(observation, readAt);
        this.#reconciler.observe(observation);
      },
    });
    this.oracle = new Oracle(this);
  }

  /** A Node on a new instance of `set`, or on a lone VM. */
  addNode(
    name: string,
    group: string | undefined,
    { set, ready = true }: { set?: string; ready?: boolean } = {},
  ): void {
    const machine = set === undefined ? vmID(name) : this.azure.boot(setID(set));
    this.azure.machines.add(machine);
    this.register(name, machine, group, ready);
  }

  /** A new machine takes the lowest free address, so addresses pass from one machine to another. */
  register(name: string, machine: string, group: string | undefined, ready = true): void {
    const { addresses, machines } = this.azure;
    const ofNodes = new Set(this.cluster.nodes.map((node) => node.addresses.IPv4));
    const isTaken = (ip: string): boolean => ofNodes.has(ip) || machines.has(addresses.get(ip) ?? '');
    let host = 1;
    while (isTaken(`10.0.0.${host}`)) host++;
    const address = [...addresses].find(([, owner]) => owner === machine)?.[0] ?? `10.0.0.${host}`;
    addresses.set(address, machine);
    this.cluster.register(name, machine, group, ready, address);
  }

  /** Its machine goes, and then its Node. */
  terminate(name: string): void {
    this.azure.destroy(this.cluster.node(name).machine!.id);
    this.cluster.unregister(name);
  }

  /** Its Nodes are `<name>1`, `<name>2` and so on, in the group `name`. */
  addSet(name: string, size: number, policy: UpgradePolicy = 'Manual'): void {
    this.azure.sets.set(setID(name), policy);
    for (let n = 1; n <= size; n++) this.addNode(`${name}${n}`, name, { set: name });
  }

  memberOf(name: string): string {
    return this.oracle.memberOf(this.cluster.node(name));
  }

  /** What Azure holds, by Node name where there is one. Models are left out. */
  members(pool = WEB): string[] {
    const names = new Map(this.cluster.nodes.map((node) => [this.oracle.memberOf(node), node.name]));
    const slots = [...this.azure.pools.get(pool)!].filter(([member]) => !isSet(member));
    return slots.map(([id, { downAt }]) => (names.get(id) ?? id) + (downAt === undefined ? '' : ' (down)')).sort();
  }

  status(name = 'web'): BindingStatus {
    return this.cluster.binding(name)!.status!;
  }

  /** Such as `Ready Converged` or `Stalled RemovalHeld`. */
  state(name = 'web'): string {
    const condition = this.status(name).conditions?.find(({ status }) => status === 'True');
    return `${condition?.type} ${condition?.reason}`;
  }

  /** Such as `False ProbesFailing`. */
  condition(type: string, name = 'web'): string {
    const { status, reason } = conditionOf(this.status(name), type) ?? {};
    return `${status} ${reason}`;
  }

  message(type = 'Ready', name = 'web'): string {
    return conditionOf(this.status(name), type)!.message;
  }

  /** A new term. Only what is stored outlives the old one, and operations that Azure has already accepted. */
  restart({ losingLedgers = false } = {}): void {
    const stored: [string, Ledger][] = JSON.parse(JSON.stringify([...this.ledgers]));
    this.ledgers.clear();
    for (const [pool, ledger] of losingLedgers ? [] : stored) this.ledgers.set(pool, ledger);
    this.#epoch++;
    this.#reconciler = this.#newReconciler();
    this.fleet.orders.clear();
    this.freshPlans.restarted();
    this.oracle.restarted(losingLedgers);
    this.#wake(0);
  }

  /** Ends every fault. Azure stays as slow and as late as it is. */
  heal(): void {
    this.fleet.heal();
    this.azure.unlisted.clear();
  }

  loseOrders(): void {
    this.fleet.flush();
    this.#reconciler.republish();
  }

  /** Takes one of the steps that could come next. The first is a planning pass, if one is due. */
  async step(choice = 0): Promise<boolean> {
    const steps: (() => unknown)[] = [...(this.#wakeAt <= this.now ? [() => this.#pass()] : []), ...this.fleet.steps()];
    if (steps.length === 0) {
      if (this.fleet.pausedUntil === Infinity) return false;
      this.now = Math.min(this.#wakeAt, this.fleet.wakeAt);
      return this.step(choice);
    }
    this.now += STEP_MS;
    await steps[choice % steps.length]!();
    return true;
  }

  /** Does all that can be done now, and then lets time pass. Nothing is planned unless the leader asked to be woken. */
  async run(seconds = 0): Promise<void> {
    const end = this.now + seconds * 1000;
    for (;;) {
      for (let steps = 0; await this.step(-1 >>> 1); steps++) {
        if (steps > MAX_STEPS) throw new Error(`The controller never rests.\n${this.tail()}`);
      }
      this.oracle.rested();
      if (this.now >= end) return;
      this.now = Math.min(end, this.#wakeAt, this.fleet.wakeAt);
    }
  }

  /** The end of the journal, for a failure's message. */
  tail(): string {
    const lines = this.journal.flatMap((entry) => {
      const changes = entry.kind === 'order' ? changesOf(entry.order) : [];
      const text = 'text' in entry ? entry.text : changes.map((c) => `${c.action} ${c.member} ${c.pool}`).join(', ');
      return text ? [`${((entry.at - START) / 1000).toFixed(3)} ${entry.kind} ${text}`] : [];
    });
    return lines.slice(-30).join('\n');
  }

  async #pass(): Promise<void> {
    this.#wakeAt = Infinity;
    const pass = this.#reconciler.plan(this.cluster.snapshot());
    const broken = brokenLedgerRule(pass) ?? this.freshPlans.differenceIn(pass);
    if (broken) this.oracle.fail(broken);
    const writes = pass.plan.writes.size + pass.plan.labels.batches.length > 0;
    if (writes && this.#passes++ % DRY_RUN_EVERY === 0) checkDryRunIsHarmless(this, pass);
    await this.#reconciler.apply(pass);
    this.onPass?.(pass);
  }

  #newReconciler(): Reconciler {
    const epoch = this.#epoch;
    return new Reconciler(epoch, this.#settings, {
      store: {
        ledgers: this.ledgers,
        unreadable: new Map(),
        lost: new Set(),
        save: (ledger) => this.#store(ledger.pool, ledger),
        delete: (pool) => this.#store(pool, undefined),
        forget: (pool) => void this.ledgers.delete(pool),
      },
      queue: {
        available: true,
        publish: async (orders) => orders.forEach((order) => this.#publish(order)),
        withdraw: async (targets) => targets.forEach((target) => this.fleet.orders.delete(target)),
      },
      write: ({ plan }, writes) => {
        this.oracle.planned();
        const warnings = [...plan.reports.values()].flatMap((report) => report.warnings);
        for (const { reason, message } of warnings) this.warnings.add(`${reason}: ${message}`);
        for (const patch of patchesOf(plan.labels)) this.#label(patch);
        for (const { service, addresses } of plan.addresses) {
          this.cluster.setService(service.name, { ingress: addresses, hasOtherIngress: false });
          this.#note('write', `addresses ${service.name} ${addresses.join()}`);
        }
        for (const write of writes) this.#write(write);
      },
      troubles: () => ({ writeFailures: new Map(), queueProblem: undefined, hasWorkers: true }),
      retryWrites: () => {},
      isLeading: () => epoch === this.#epoch,
      now: () => this.now,
      wallNow: () => this.now + this.wallOffset,
      requeueAt: (at) => this.#wake(at),
      log: LOG,
    });
  }

  async #store(pool: string, ledger: Ledger | undefined): Promise<void> {
    if (this.hungWrites) await new Promise<void>((resolve) => this.hungWrites!.push(resolve));
    if (!this.ledgersWritable || this.unwritable.has(pool)) throw new Error('The API server is away');
    if (ledger) this.ledgers.set(pool, ledger);
    else this.ledgers.delete(pool);
    this.#note('ledger', pool);
  }

  #publish(order: Order): void {
    this.fleet.publish(order);
    this.journal.push({ kind: 'order', at: this.now, order });
  }

  #label(patch: LabelPatch): void {
    this.oracle.labelled(patch);
    this.cluster.patch(patch.node.name, patched(this.cluster.node(patch.node.name), patch));
    this.#note('write', `labels ${patch.node.name} ${JSON.stringify(patch.labels)}`);
  }

  #write(write: BindingWrite): void {
    const { name } = write.report.binding.metadata;
    const binding = this.cluster.binding(name)!;
    if (write.kind === 'removeFinalizer' && !binding.terms.bystander) this.oracle.released(binding);
    if (write.kind !== 'status') return this.cluster.setFinalizer(name, write.kind === 'addFinalizer');
    this.cluster.store({ ...binding, status: write.status });
    this.#note('status', `${name} ${this.state(name)}: ${write.status.conditions?.[0]?.message}`);
    if (!binding.terms.bystander) this.oracle.reported(binding, this.cluster.binding(name)!);
  }

  #wake(at: number): void {
    this.#wakeAt = Math.min(this.#wakeAt, at);
  }

  #note(kind: 'write' | 'ledger' | 'status', text: string): void {
    this.journal.push({ kind, at: this.now, text });
  }
}
