/** Gives an address to each Service that a binding lists, and withdraws it from a Service that is no longer listed. */
import type { Binding, ServiceRef, ServiceStatus } from '../../api/binding.ts';
import { isDeleted, listedServicesOf, serviceKey } from '../../api/terms.ts';
import type { Cluster, FoundService } from '../../types/cluster.ts';
import { indexBy } from '../../types/diff.ts';
import { ORDER_LIFETIME_MS } from '../../types/order.ts';
import { takesEffect } from '../bindings/facts.ts';
import { wait } from '../gate/hold.ts';
import type { RuleInput } from '../input.ts';
import type { AzureView } from '../observed/azure-view.ts';
import type { Clock } from '../observed/clock.ts';
import type { BindingPlan } from '../pool/pool.ts';
import { someNames, type Note, type Problem } from '../problem.ts';
import { AddressBook } from './addresses.ts';
import { FrontendAddresses, wiringOf } from './frontends.ts';

/** A write of a Service's `status.loadBalancer.ingress`. */
export interface AddressWrite {
  readonly binding: string;
  readonly service: ServiceRef;
  readonly resourceVersion: string;
  readonly addresses: readonly string[];
}

export interface Publication {
  readonly writes: AddressWrite[];
  /** The next `status.services`. An address is recorded there before it is written, so that it can be withdrawn. */
  readonly status: ServiceStatus[];
  readonly problems: Problem[];
  readonly warnings: Note[];
  /** The ids of the public IP addresses that it reads. */
  readonly publicIPs: ReadonlySet<string>;
}

/** One binding's publication while it is being worked out. */
interface Draft extends Publication {
  readonly plan: BindingPlan;
  readonly frontends: FrontendAddresses;
}

/** Whether the binding publishes addresses. If so, its plan depends on other bindings' Services too. */
export function publishes({ spec, status }: Binding): boolean {
  return Boolean(spec.services?.length) || status?.services !== undefined;
}

export class Publisher {
  readonly #services: Cluster['services'];
  readonly #input: RuleInput;
  /** By Service: the bindings that list it, oldest first. */
  readonly #listers: ReadonlyMap<string, readonly Binding[]>;
  #book: AddressBook | undefined;

  /** `bindings` come oldest first. */
  constructor(bindings: readonly Binding[], services: Cluster['services'], input: RuleInput) {
    this.#services = services;
    this.#input = input;
    this.#listers = indexBy(bindings, (binding) => (isDeleted(binding) ? [] : listedServicesOf(binding)));
  }

  /** A deleted binding withdraws no address until it `hasLetGo` of its members, since their removal may be held. */
  of(plan: BindingPlan, hasLetGo: boolean, azure: AzureView, clock: Clock): Publication {
    const { binding, role } = plan;
    const frontends = new FrontendAddresses(azure, this.#input.requestSeen(binding)?.stamp);
    const { publicIPs } = frontends;
    const draft: Draft = { plan, frontends, writes: [], status: [], problems: [], warnings: [], publicIPs };
    const recorded = new Map(binding.status?.services?.map((entry) => [serviceKey(entry), entry]));
    if (role === 'retaining') return draft;
    if (role !== 'active' && !(role === 'removing' && hasLetGo)) return { ...draft, status: [...recorded.values()] };

    const wanted = role === 'active' ? (binding.spec.services ?? []) : [];
    const usable = wanted.map((ref) => this.#publish(draft, ref, recorded.get(serviceKey(ref))));
    for (const ref of wanted) recorded.delete(serviceKey(ref));
    for (const entry of recorded.values()) {
      // If a listed Service cannot be used, its name may be a typo for the dropped one, which so keeps its address.
      if (usable.includes(false)) draft.status.push(entry);
      else this.#withdraw(draft, entry, clock);
    }
    draft.warnings.push(...frontends.failures.values());
    if (frontends.awaited.size > 0 && !azure.hypothetical) {
      draft.problems.push(wait("Waiting to read a frontend's public IP address."));
    }
    return draft;
  }

  /** Returns whether the Service can be given addresses. */
  #publish(draft: Draft, ref: ServiceRef, before: ServiceStatus | undefined): boolean {
    const key = serviceKey(ref);
    const service = this.#services.get(key);
    const obstacle = service?.kind === 'found' ? this.#obstacleTo(draft.plan.binding, key, service) : undefined;
    if (obstacle !== undefined) draft.problems.push({ reason: 'ServiceNotPublishable', message: obstacle });
    if (service?.kind !== 'found' || obstacle !== undefined) {
      if (before) draft.status.push(before);
      return false;
    }

    this.#book ??= new AddressBook(this.#services);
    const { addresses, stale, contested } = this.#book.allot(key, service, wiringOf(draft.plan), draft.frontends);
    if (stale.length > 0) {
      const message = `The Service ${key} keeps ${someNames(stale)}, from which no rule leads to it. Restore the rule. If another frontend has taken over, delete the old frontend.`;
      draft.warnings.push({ reason: 'AddressWithoutRule', message });
    }
    if (addresses.length === 0) {
      if (!contested) return true;
      const message = `The floating IP rule ${contested.rule} leads to the Service ${contested.by}, and ${key} has the same port. Give ${key} another port, or a frontend and a rule whose probe asks its health check port.`;
      draft.problems.push({ reason: 'ServiceNotPublishable', message });
      return false;
    }

    const outgoing = before?.addresses.filter((ip) => service.ingress.includes(ip)) ?? [];
    const { namespace, name } = ref;
    draft.status.push({ namespace, name, addresses: [...new Set([...addresses, ...outgoing])].toSorted() });
    if (!service.hasOtherIngress && addresses.join() === service.ingress.toSorted().join()) return true;
    draft.problems.push(wait(`Giving the Service ${key} the address ${someNames(addresses)}.`));
    if (addresses.every((ip) => before?.addresses.includes(ip))) this.#write(draft, ref, service, addresses);
    return true;
  }

  #obstacleTo(binding: Binding, key: string, { hasClass }: FoundService): string | undefined {
    const first = this.#listers.get(key)?.find(takesEffect);
    if (first && first !== binding) {
      return `The older binding ${first.metadata.name} lists the Service ${key} too. Take it out of services in one of them.`;
    }
    return hasClass
      ? undefined
      : `The Service ${key} needs type: LoadBalancer and a loadBalancerClass, of any name, so that the cloud provider leaves it alone. A class cannot be added to a LoadBalancer Service: create the Service again with it.`;
  }

  #withdraw(draft: Draft, entry: ServiceStatus, clock: Clock): void {
    const key = serviceKey(entry);
    const service = this.#services.get(key);
    if (this.#listers.has(key) || service?.kind === 'missing') return;
    const found = service?.kind === 'found' ? service : undefined;
    const others = found?.ingress.filter((ip) => !entry.addresses.includes(ip)) ?? [];
    if (found && (!found.hasClass || others.length === found.ingress.length)) return;

    draft.status.push(entry);
    const cause = service?.kind === 'unreadable' ? ` ${service.message}` : '';
    draft.problems.push(wait(`Withdrawing the address of the Service ${key}.${cause}`));
    // A commit that moves the Service to another binding may reach that binding a moment later.
    const waited = clock.waitUntil(this.#input.bindingSeen(draft.plan.binding).at + ORDER_LIFETIME_MS) === 'done';
    if (found && waited) this.#write(draft, entry, found, others);
  }

  #write(draft: Draft, service: ServiceRef, { resourceVersion }: FoundService, addresses: readonly string[]): void {
    draft.writes.push({ binding: draft.plan.binding.metadata.name, service, resourceVersion, addresses });
  }
}
