import type { AzureSimulator, Machine } from '../sandbox/azure/simulator.ts';
import { Drift } from './drift.ts';
import { TIER, VMS, type Estate } from './estate.ts';
import { ordinaryEvents, type Move } from './events.ts';
import type { Intent } from './intent.ts';
import type { Person } from './person.ts';
import { Random } from './random.ts';
import {
  type BindingState,
  isClean,
  NO_SUCH_GROUP,
  type NodeState,
  OUT_OF_SERVICE,
  type Pool,
  SCALING_DOWN,
  selects,
  sparesIn,
} from './rules.ts';
import { Tally } from './verdicts.ts';

const SET_SIZE = { least: 3, most: 5 };
const CLEAN = { retired: false, exclusion: undefined, taint: undefined, spot: undefined };

/** The selections that each binding moves between. */
const SELECTIONS: Readonly<Record<string, readonly (readonly string[])[]>> = {
  web: [['edge-a', 'edge-b'], ['edge-a'], ['edge-b']],
  guest: [['edge-a', 'apps-a'], ['edge-b'], [VMS, 'egress']],
  apps: [['apps-a', 'apps-b'], ['apps-a'], ['apps-b']],
  vms: [[VMS]],
};

/** What people, autoscalers and other controllers do to a cluster and its Azure. Moves are made one at a time. */
export class Churn {
  readonly made = new Tally();
  readonly #azure: AzureSimulator;
  readonly #estate: Estate;
  readonly #intent: Intent;
  readonly #random: Random;
  /** Faults provoke as often as timing has it, which must not shift the other choices. */
  readonly #provoking: Random;
  readonly #note: (text: string) => void;
  readonly #moves: Generator<[string, Move], never>;
  readonly #drift: Drift;
  #turn: Promise<unknown> = Promise.resolve();
  #names = 0;

  constructor(
    azure: AzureSimulator,
    estate: Estate,
    intent: Intent,
    person: Person,
    seed: number,
    note: (text: string) => void,
  ) {
    const random = new Random(seed, 'churn');
    this.#azure = azure;
    this.#estate = estate;
    this.#intent = intent;
    this.#random = random;
    this.#provoking = new Random(seed, 'provocations');
    this.#note = note;
    this.#drift = new Drift(azure, estate, intent, random);
    const moves: [string, number, Move][] = [
      ['scale', 3, () => this.#scale(random.pick([...estate.sets.keys()])!)],
      ['register', 1, () => this.#register(random.pick(estate.virtualMachines.slice(1))!)],
      ['signal', 4, () => this.#signal()],
      ['deselect', 3, () => this.#deselect()],
      ['restore', 8, () => this.#restore()],
      ['not-ready', 2, () => this.#editNode(random.pick(this.#nodes), { ready: false })],
      ['edit', 3, () => this.#reselect()],
      ['edit', 1, () => this.#editOther()],
      ['typo', 1, () => this.#edit(random.pick(['web', 'apps', 'vms'])!, { groups: [NO_SUCH_GROUP] })],
      ['rename', 1, () => this.#rename()],
      ['delete-or-create', 1, () => this.#deleteOrCreate(random.pick(['guest', 'vms'])!)],
      ['drift', 2, () => this.#drift.loseMember()],
      ['drift', 1, () => this.#drift.putBackAddress()],
      ['drift', 1, () => this.#drift.wipeModel((group) => this.#replace(group))],
      ['drift', 1, () => this.#drift.stripLabel()],
      ['stranger', 1, () => this.#drift.addStranger()],
      ...ordinaryEvents(estate, intent, random),
      ...person.mistakes,
    ];
    this.#moves = random.deck(moves.flatMap(([name, weight, move]) => Array(weight).fill([name, move])));
  }

  /** One random move. */
  step(): Promise<void> {
    return this.#make(...this.#moves.next().value);
  }

  /** Makes work for a fault to meet: a new address for an IP pool, and a change to an instance. */
  async provoke(): Promise<void> {
    await this.#make('scale', () => this.#replace('edge-a', this.#provoking));
    await this.#make('signal', async () => {
      const apps = this.#binding('apps')!;
      const free = this.#nodes.filter((node) => selects(apps, node) && node.ready && !node.taint && !node.spot);
      // The next calm would undo an exclusion that takes the last member to spare.
      const canSpare = sparesIn(this.#intent.now, this.#estate.pools.apps) > 1;
      const node = this.#provoking.pick(free.filter(({ exclusion }) => canSpare || exclusion === 'true'));
      if (node) return this.#editNode(node, { exclusion: node.exclusion === 'true' ? 'false' : 'true' });
      return `${await this.#surge()}, and ${await this.#release(apps)}`;
    });
  }

  /** Gives a member of the pool the exclusion label, and resolves to its name. */
  async exclude(pool: Pool): Promise<string> {
    const contents = this.#estate.contents(pool);
    const node = this.#provoking.pick(this.#nodes.filter(({ machine }) => contents.get(machine.name) === 'in'))!;
    await this.#make('signal', () => this.#editNode(node, { exclusion: 'true' }));
    return node.machine.name;
  }

  /** Resolves to an instance, never the first, that has lost the outbound pool or was born without it. */
  async loseEgress(): Promise<Machine> {
    const { sets, pools } = this.#estate;
    const others = () => sets.get('egress')!.machines.slice(1);
    let lost: Machine | undefined;
    await this.#make('drift', () => {
      const name = this.#drift.pick(
        'egress',
        others().map((each) => each.name),
        this.#provoking,
      );
      lost = others().find((each) => each.name === name);
      if (!lost) return this.#surge();
      this.#azure.detach(lost, pools.egress.id);
      return `${name} out of egress`;
    });
    return lost ?? others().at(-1)!;
  }

  /** Makes work on a NIC: the last lone VM is excluded if it is in its pool, and is otherwise wanted there. */
  async provokeNic(): Promise<void> {
    const { virtualMachines, pools } = this.#estate;
    const machine = virtualMachines.at(-1)!;
    await this.#make('signal', async () => {
      if (!this.#binding('vms')) return this.#deleteOrCreate('vms');
      if (this.#binding('vms')!.groups.includes(NO_SUCH_GROUP)) return this.#edit('vms', { groups: [VMS] });
      const node = this.#intent.now.nodes.get(machine.name);
      if (!node) return this.#register(machine);
      if (!node.ready) return this.#editNode(node, { ready: true });
      if (!this.#estate.contents(pools.vms).has(machine.name))
        return isClean(node) ? undefined : this.#editNode(node, CLEAN);
      return node.exclusion === 'true' ? undefined : this.#editNode(node, { exclusion: 'true' });
    });
  }

  /** Only a new Node has the VMs listed again. So the last lone VM loses its Node, and `provokeNic` brings it back. */
  async provokeList(): Promise<void> {
    await this.#make('register', () => this.#register(this.#estate.virtualMachines.at(-1)!));
    await this.provokeNic();
  }

  /**
   * Undoes what would rightly hold work back for good, so that exactly one state of Azure is correct. It leaves each
   * pool a member to spare, for a fault to exclude.
   */
  async heal(): Promise<void> {
    const intent = this.#intent;
    await this.#turn;
    for (const { role, groups } of intent.now.bindings) {
      if (groups.includes(NO_SUCH_GROUP))
        await this.#make('heal', () => this.#edit(role, { groups: SELECTIONS[role]![0]! }));
    }
    for (const node of this.#nodes.filter(({ ready }) => !ready)) {
      await this.#make('heal', () => this.#editNode(node, { ready: true }));
    }
    for (const node of this.#nodes.filter(({ exclusion }) => exclusion === 'kubeadm')) {
      await this.#make('heal', () => this.#editNode(node, { exclusion: undefined }));
    }
    for (const pool of Object.values(this.#estate.pools)) {
      const isShort = (): boolean => sparesIn(intent.now, pool) < 1;
      const groups = intent.now.bindings.flatMap((binding) => (binding.pools.includes(pool) ? binding.groups : []));
      for (const node of this.#nodes.filter((each) => groups.includes(each.group) && !isClean(each))) {
        if (isShort()) await this.#make('heal', () => this.#editNode(node, CLEAN));
      }
      if (pool.name !== 'web' || !isShort()) continue;
      await this.#make('heal', () => this.#edit('web', { groups: SELECTIONS.web![0]! }));
      return this.heal();
    }
  }

  get #nodes(): NodeState[] {
    return [...this.#intent.now.nodes.values()];
  }

  #make(name: string, move: Move): Promise<void> {
    const made = this.#turn.then(async () => {
      const what = await move();
      if (what === undefined) return;
      this.made.add(name);
      this.#note(`${name}: ${what}`);
    });
    this.#turn = made;
    return made;
  }

  async #editNode(node: NodeState | undefined, change: Partial<NodeState>): Promise<string | undefined> {
    if (!node) return undefined;
    await this.#intent.editNode(node.machine.name, change);
    return `${node.machine.name} ${JSON.stringify(change)}`;
  }

  async #scaleOut(group: string, ready: boolean): Promise<string> {
    const machine = this.#estate.scaleOut(group);
    await this.#intent.addNode({ machine, group, ready });
    return `+${machine.name}${ready ? '' : ' (not ready)'}`;
  }

  async #scaleIn(group: string, random = this.#random): Promise<string> {
    const set = this.#estate.sets.get(group)!;
    const machine = random.pick(set.machines.slice(0, -1))!;
    await this.#intent.deleteNode(machine.name);
    this.#estate.scaleIn(group, machine);
    return `-${machine.name}`;
  }

  #scale(group: string): Promise<string> {
    const size = this.#estate.sets.get(group)!.machines.length;
    const grows = size <= SET_SIZE.least || (size < SET_SIZE.most && this.#random.oneIn(2));
    return grows ? this.#scaleOut(group, !this.#random.oneIn(3)) : this.#scaleIn(group);
  }

  async #replace(group: string, random = this.#random): Promise<string> {
    const added = await this.#scaleOut(group, true);
    const full = this.#estate.sets.get(group)!.machines.length > SET_SIZE.most;
    return full ? `${added} ${await this.#scaleIn(group, random)}` : added;
  }

  /** A step towards the binding having a node to toggle, or a fault that waits for a write to its pool would never end. */
  #release({ role, groups }: BindingState): Promise<string | undefined> {
    const node = this.#nodes.find(({ group }) => groups.includes(group));
    if (!node) return this.#edit(role, { groups: SELECTIONS[role]![0]! });
    return this.#editNode(node, node.ready ? CLEAN : { ready: true });
  }

  /** An instance for egress that is born without the pool. */
  #surge(): Promise<string> {
    const replaced = this.#replace('egress', this.#provoking);
    // Before the first request is awaited, so no read can have seen it in the pool.
    this.#azure.detach(this.#estate.sets.get('egress')!.machines.at(-1)!, this.#estate.pools.egress.id);
    return replaced;
  }

  /** A lone VM loses its Node, or gets a new one. The first always has one, for the sake of `minMembers`. */
  async #register(machine: Machine): Promise<string> {
    const registered = this.#intent.now.nodes.has(machine.name);
    await (registered
      ? this.#intent.deleteNode(machine.name)
      : this.#intent.addNode({ machine, group: VMS, ready: true }));
    return `${registered ? '-' : '+'}${machine.name}`;
  }

  async #signal(): Promise<string | undefined> {
    const signals = [{ exclusion: 'true' }, { taint: OUT_OF_SERVICE }, { taint: SCALING_DOWN }] as const;
    const [signal, node] = [this.#random.pick(signals)!, this.#random.pick(this.#nodes)!];
    if (!this.#random.oneIn(5)) return this.#editNode(node, signal);
    for (const each of this.#nodes.filter(({ group }) => group === node.group)) await this.#editNode(each, signal);
    return `all of ${node.group} ${JSON.stringify(signal)}`;
  }

  /** Not a newcomer: one that was never seen selected gets two minutes for its labels to arrive. */
  #deselect(): Promise<string | undefined> {
    const { nodes } = this.#intent.atLastCalm;
    const settled = this.#nodes.filter(({ machine }) => nodes.has(machine.name) && isClean(nodes.get(machine.name)!));
    return this.#editNode(this.#random.pick(settled), { retired: true });
  }

  async #restore(): Promise<string | undefined> {
    const nodes = this.#random.shuffled(this.#nodes.filter((node) => !isClean(node))).slice(0, 2);
    for (const node of nodes)
      await this.#editNode(node, { ...CLEAN, ...(this.#random.oneIn(3) && { exclusion: 'false' }) });
    return nodes.map(({ machine }) => machine.name).join(', ') || undefined;
  }

  #binding(role: string): BindingState | undefined {
    return this.#intent.now.bindings.find((binding) => binding.role === role);
  }

  async #edit(role: string, change: Partial<BindingState>): Promise<string | undefined> {
    const binding = this.#binding(role);
    if (binding) await this.#intent.edit(binding, change);
    return binding && `${binding.name} ${JSON.stringify({ ...change, pools: change.pools?.map(({ name }) => name) })}`;
  }

  #reselect(): Promise<string | undefined> {
    const role = this.#random.pick(['web', 'web', 'guest', 'apps'])!;
    const others = SELECTIONS[role]!.filter((groups) => groups.join() !== this.#binding(role)?.groups.join());
    return this.#edit(role, { groups: this.#random.pick(others)! });
  }

  #editOther(): Promise<string | undefined> {
    if (this.#random.oneIn(3)) return this.#edit('web', { owned: { [TIER]: `edge-${++this.#names}` } });
    const { shared, spare } = this.#estate.pools;
    return this.#edit('base', { pools: this.#binding('base')!.pools.includes(spare) ? [shared] : [shared, spare] });
  }

  /** As Argo CD and Flux do it: apply, then prune. */
  async #rename(): Promise<string> {
    const old = this.#random.pick(this.#intent.now.bindings)!;
    const name = `${old.role}-${++this.#names}`;
    await this.#intent.bind({ ...old, name });
    await this.#intent.unbind(old.name);
    return `${old.name} to ${name}`;
  }

  async #deleteOrCreate(role: string): Promise<string> {
    const name = this.#binding(role)?.name;
    const fresh = { ...this.#estate.bindings.find((each) => each.role === role)!, name: `${role}-${++this.#names}` };
    await (name ? this.#intent.unbind(name) : this.#intent.bind(fresh));
    return name ? `-${name}` : `+${fresh.name}`;
  }
}
