/** All that `check` reads. Its user may have few rights, so a read that is refused is a result too. */
import type { V1CustomResourceDefinition, V1Pod, V1Service } from '@kubernetes/client-node';
import { type Binding, BINDINGS_PATH, CRD_NAME, PLURAL, type ServiceRef } from '../../api/binding.ts';
import { trimBinding } from '../../kube/bindings.ts';
import { hasStatus, type KubeClient } from '../../kube/client.ts';
import { CRD, type CRDState, crdStateOf } from '../../kube/installation.ts';
import { type Namespaced, pathOf, type Raw } from '../../kube/objects.ts';
import { readReport } from '../../kube/report-store.ts';
import { listenersOf, trimPod, trimService } from '../../kube/service-parts.ts';
import { collectionOf, servicesNamedBy } from '../../kube/services.ts';
import type { Listeners } from '../../types/cluster.ts';
import { canonical } from '../../types/ids.ts';
import type { Report } from '../../types/report.ts';
import { type LeaderState, readOperator } from '../live/operator.ts';
import { type CheckOutcome, warn } from './result.ts';

const SERVICES_AT_ONCE = 16;

export class Refused {
  readonly result: CheckOutcome;

  constructor(right: string) {
    this.result = warn(`Not checked: you may not ${right}.`, 'Ask for that right.');
  }
}

export interface Snapshot {
  readonly crd: CRDState | Refused | undefined;
  readonly operator: LeaderState;
  readonly report: Report | Refused | undefined;
  readonly bindings: readonly Binding[] | Refused;
  /** The Services of the checked bindings and of those that share their pools. Undefined for a missing Service. */
  readonly workloads: ReadonlyMap<string, Listeners | Refused | undefined>;
}

export async function readSnapshot(
  client: KubeClient,
  namespace: string,
  isChecked: (binding: Binding) => boolean,
): Promise<Snapshot> {
  const [crd, operator, report, bindings] = await Promise.all([
    allowed(`get customresourcedefinitions named ${CRD_NAME}`, readCRD(client)),
    readOperator(client, namespace),
    allowed(`list configmaps in ${namespace}`, readReport(client, namespace)),
    allowed(`list ${PLURAL}`, client.listAll(BINDINGS_PATH, {}, trimBinding)),
  ]);
  const workloads = new Map<string, Listeners | Refused | undefined>();
  const unread = servicesNamedBy(bindings instanceof Refused ? [] : withNeighbours(bindings, isChecked)).entries();
  const readSome = async (): Promise<void> => {
    for (const [key, ref] of unread) workloads.set(key, await readWorkload(client, ref));
  };
  await Promise.all(Array.from({ length: SERVICES_AT_ONCE }, readSome));
  return { crd, operator, report, bindings, workloads };
}

async function readCRD(client: KubeClient): Promise<CRDState | undefined> {
  const crd = await client.find<Raw<V1CustomResourceDefinition>>(pathOf(CRD));
  return crd && crdStateOf(crd);
}

function withNeighbours(bindings: readonly Binding[], isChecked: (binding: Binding) => boolean): Binding[] {
  const poolsOf = ({ spec }: Binding): string[] => (spec.backendPools ?? []).map(({ id }) => canonical(id));
  const pools = new Set(bindings.filter(isChecked).flatMap(poolsOf));
  return bindings.filter((binding) => poolsOf(binding).some((pool) => pools.has(pool)));
}

/** A few of the Service's pods are enough to show whether it listens on the node's own ports. */
async function readWorkload(client: KubeClient, ref: ServiceRef): Promise<Listeners | Refused | undefined> {
  const firstPage = <T>(resource: 'services' | 'pods', selector: object): Promise<readonly T[] | Refused> => {
    const pages = client.list<T>(collectionOf(resource, ref.namespace), { ...selector, pageSize: 10 });
    return allowed(
      `list ${resource} in ${ref.namespace}`,
      pages.next().then((page) => (page.done ? [] : page.value.items)),
    );
  };
  const services = await firstPage<Raw<V1Service>>('services', { fieldSelector: `metadata.name=${ref.name}` });
  if (services instanceof Refused) return services;
  const [service] = services.map(trimService);
  if (!service) return undefined;
  const labelSelector = service.selector;
  const pods = labelSelector === '' ? [] : await firstPage<Namespaced<V1Pod>>('pods', { labelSelector });
  if (pods instanceof Refused)
    return { ...listenersOf(service, [], true), doubt: 'you may not list pods in its namespace' };
  const parts = pods.flatMap((pod) => trimPod(pod) ?? []);
  return listenersOf(service, parts, pods.length > 0);
}

async function allowed<T>(right: string, read: Promise<T>): Promise<T | Refused> {
  try {
    return await read;
  } catch (error) {
    if (hasStatus(error, 403)) return new Refused(right);
    throw error;
  }
}
