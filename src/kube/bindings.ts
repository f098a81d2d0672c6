import { type Binding, BINDINGS_PATH, type BindingStatus, FINALIZER, GROUP } from '../api/binding.ts';
import { sameJSON } from '../json/equal.ts';
import { ignoring, type KubeClient } from './client.ts';

// Each write is conditional on the `resourceVersion` of the binding given, which no re-created object can have.
// It returns the new object, or undefined when the binding is gone or has changed meanwhile.

/** An unchanged spec keeps the identity that it has in `previous`. */
export function trimBinding({ metadata, spec, status }: Binding, previous?: Binding): Binding {
  const { name, uid, generation, creationTimestamp, resourceVersion, deletionTimestamp, finalizers } = metadata;
  const ours = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith(`${GROUP}/`));
  const annotations = ours.length > 0 ? Object.fromEntries(ours) : undefined;
  return {
    metadata: { name, uid, generation, creationTimestamp, resourceVersion, deletionTimestamp, finalizers, annotations },
    spec: previous?.metadata.uid === uid && sameJSON(previous.spec, spec) ? previous.spec : spec,
    status,
  };
}

export function writeStatus(client: KubeClient, binding: Binding, status: BindingStatus): Promise<Binding | undefined> {
  return write(client, binding, '/status', status);
}

export function addFinalizer(client: KubeClient, binding: Binding): Promise<Binding | undefined> {
  return write(client, binding, '/metadata/finalizers', [...(binding.metadata.finalizers ?? []), FINALIZER]);
}

export function removeFinalizer(client: KubeClient, binding: Binding): Promise<Binding | undefined> {
  const others = binding.metadata.finalizers?.filter((finalizer) => finalizer !== FINALIZER);
  return write(client, binding, '/metadata/finalizers', others);
}

async function write(client: KubeClient, binding: Binding, path: string, value: unknown): Promise<Binding | undefined> {
  const { name, resourceVersion } = binding.metadata;
  if (!resourceVersion) throw new Error(`Binding ${name} was not read from the cluster, so it cannot be written`);
  const url = `${BINDINGS_PATH}/${name}${path === '/status' ? path : ''}`;
  const operations = [
    { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion },
    { op: 'add', path, value },
  ];
  const written = await client.patch<Binding>(url, operations, { type: 'json' }).catch(ignoring(404, 409));
  return written && trimBinding(written, binding);
}
