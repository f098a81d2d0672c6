/** Rebuilds in a sandbox the cluster and the Azure that a release's operator left behind. */
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { fixture } from './releases.ts';

const PAYLOAD = 'ledger.json.gz';

/**
 * An API server picks its own UIDs, generations and resource versions, and a leader's epoch is such a version. So the
 * recorded ones are replaced, by the function that is returned. The ledgers' times move up to the present, or a drain
 * that was under way would be long over.
 */
export async function restore(sandbox: Sandbox, release: string): Promise<<T>(recorded: T) => T> {
  const { cluster, azure } = sandbox;
  const { recordedAt, systemNamespaceUID, nodes, service, ledgers, specWriters } = fixture(
    release,
    'cluster/objects.yaml',
  );
  const system = await cluster.request('GET', '/api/v1/namespaces/kube-system');
  const renamed = new Map([[`pb-${systemNamespaceUID.slice(0, 8)}-`, `pb-${system.metadata.uid.slice(0, 8)}-`]]);
  const localText = (text: string) =>
    [...renamed]
      .reduce((result, [from, to]) => result.replaceAll(from, to), text)
      .replaceAll(/("observedGeneration"|"epoch"):\d+/g, '$1:1');
  const local = (recorded) => JSON.parse(localText(JSON.stringify(recorded)));

  for (const { metadata, ...node } of nodes) {
    const { uid, annotations, managedFields, ...plain } = metadata;
    const created = await cluster.request('POST', '/api/v1/nodes', { ...node, metadata: plain });
    renamed.set(uid, created.metadata.uid);
    // Apart, since a write takes over the fields that it changes.
    for (const part of [{ annotations }, { managedFields }]) {
      await cluster.request('PATCH', `/api/v1/nodes/${plain.name}`, { metadata: local(part) });
    }
  }

  const serviceRef = await sandbox.addService(service.name, service.endpoints);
  await sandbox.addPod(serviceRef, service.pod);

  const elapsed = Date.now() - recordedAt;
  for (const ledger of ledgers) {
    const json = localText(gunzipSync(Buffer.from(ledger.binaryData[PAYLOAD], 'base64')).toString());
    const current = json.replaceAll(/(?<=[:[,])\d{13}\b/g, (time) => `${Number(time) + elapsed}`);
    const binaryData = { [PAYLOAD]: gzipSync(current).toString('base64') };
    await cluster.request('POST', `/api/v1/namespaces/${ledger.metadata.namespace}/configmaps`, {
      ...ledger,
      binaryData,
    });
  }

  for (const binding of fixture(release, 'cluster/bindings.yaml').items) {
    const path = `/apis/${binding.apiVersion}/backendpoolbindings`;
    await cluster.request('POST', path, binding);
    await cluster.request('PATCH', `${path}/${binding.metadata.name}/status`, { status: local(binding.status) });
    const managedFields = specWriters?.[binding.metadata.name];
    if (managedFields)
      await cluster.request('PATCH', `${path}/${binding.metadata.name}`, { metadata: { managedFields } });
  }

  const { loadBalancers, scaleSets, attachments } = local(fixture(release, 'cluster/azure.yaml'));
  for (const spec of loadBalancers) azure.addLoadBalancer(spec);
  const machines = scaleSets.flatMap(({ modelPools, ...spec }) => {
    const set = azure.addScaleSet(spec);
    set.setModelPools(modelPools);
    return set.machines;
  });
  for (const machine of machines) for (const pool of attachments[machine.name] ?? []) azure.attach(machine, pool);
  return local;
}

/** Repeats a command of `offered/runs.yaml`. Its `edits`, by binding, are laid over the recorded specs and piped in. */
export function repeat(sandbox: Sandbox, release: string, { command, env, edits }) {
  const { items } = fixture(release, 'cluster/bindings.yaml');
  const manifests = Object.entries<object>(edits ?? {}).map(([name, edit]) => ({
    apiVersion: items[0].apiVersion,
    kind: items[0].kind,
    metadata: { name },
    spec: { ...items.find(({ metadata }) => metadata.name === name)?.spec, ...edit },
  }));
  const input = edits && JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests });
  return sandbox.poolbinder(command.split(' '), { env, input });
}
