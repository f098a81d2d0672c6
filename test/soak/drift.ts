import type { Address, AzureSimulator } from '../sandbox/azure/simulator.ts';
import { type Estate, modelOf, TIER } from './estate.ts';
import type { Intent } from './intent.ts';
import type { Random } from './random.ts';

const MOST_FOREIGN_ADDRESSES = 20;
/** A third revert in ten minutes would rightly make the operator back off for ten more. */
const DRIFT_SPACING_MS = 7 * 60_000;

/** The churn's moves in which another writer undoes poolbinder's work, or adds members of its own. */
export class Drift {
  readonly #azure: AzureSimulator;
  readonly #estate: Estate;
  readonly #intent: Intent;
  readonly #random: Random;
  readonly #driftedAt = new Map<string, number>();
  /** Our entries as they once stood in the pool `web`, for a stale writer to put back. */
  #staleAddresses: readonly Address[] = [];
  #strangers = 0;

  constructor(azure: AzureSimulator, estate: Estate, intent: Intent, random: Random) {
    this.#azure = azure;
    this.#estate = estate;
    this.#intent = intent;
    this.#random = random;
  }

  /** One of the candidates that has not drifted lately. */
  pick(scope: string, candidates: readonly string[], random = this.#random): string | undefined {
    for (const [key, at] of this.#driftedAt) if (Date.now() - at > DRIFT_SPACING_MS) this.#driftedAt.delete(key);
    const picked = random.pick(candidates.filter((name) => !this.#driftedAt.has(`${scope} ${name}`)));
    if (picked) this.#driftedAt.set(`${scope} ${picked}`, Date.now());
    return picked;
  }

  loseMember(): string | undefined {
    const pool = this.#random.pick(Object.values(this.#estate.pools))!;
    const { nodes } = this.#intent.now;
    const members = [...this.#estate.contents(pool).keys()].filter((member) => nodes.has(member));
    const machine = nodes.get(this.pick(pool.name, members) ?? '')?.machine;
    if (!machine) return undefined;
    const others = this.#azure.addresses(pool.id).filter(({ ip }) => ip !== machine.ipv4);
    if (pool.membership === 'NIC') this.#azure.detach(machine, pool.id);
    else this.#azure.setAddresses(pool.id, others);
    return `${machine.name} out of ${pool.name}`;
  }

  putBackAddress(): string | undefined {
    const { id, name } = this.#estate.pools.web;
    const present = this.#azure.addresses(id);
    const absent = this.#staleAddresses.filter(({ ip }) => !present.some((address) => address.ip === ip));
    this.#staleAddresses = present.filter(({ adminState }) => adminState !== 'Down');
    const nameOf = ({ ip }: Address): string => this.#estate.nameOf(ip)!;
    const member = this.pick(name, absent.map(nameOf));
    if (member) this.#azure.setAddresses(id, [...present, absent.find((address) => nameOf(address) === member)!]);
    return member && `${member} back into ${name}`;
  }

  /** An upgrade wipes the model, and a surge instance is born without the pool. */
  async wipeModel(replace: (group: string) => Promise<string>): Promise<string | undefined> {
    const group = this.#random.pick(['egress', 'apps-a'])!;
    if (!this.pick('model', [group])) return undefined;
    this.#estate.sets.get(group)!.setModelPools([]);
    return `${modelOf(group)} wiped, ${await replace(group)}`;
  }

  async stripLabel(): Promise<string | undefined> {
    const edge = [...this.#intent.now.nodes.values()]
      .filter(({ group }) => group.startsWith('edge'))
      .map(({ machine }) => machine.name);
    const name = this.pick('label', edge);
    if (name) await this.#intent.stripLabel(name, TIER);
    return name && `${TIER} off ${name}`;
  }

  addStranger(): string | undefined {
    if (this.#strangers === MOST_FOREIGN_ADDRESSES) return undefined;
    const pool = this.#random.pick([this.#estate.pools.web, this.#estate.pools.shared])!;
    const ip = `10.9.1.${++this.#strangers}`;
    this.#estate.addForeignAddress(pool, { ip, properties: { note: { serial: this.#strangers } } });
    return `${ip} into ${pool.name}`;
  }
}
