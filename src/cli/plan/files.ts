/** `-f`: the cluster's bindings as they would be once the files were applied. */
import { APPROVAL_ANNOTATION, type Binding, FINALIZER } from '../../api/binding.ts';
import { checkUpdate } from '../../api/rules.ts';
import { formatPath } from '../../api/violation.ts';
import { sameJSON } from '../../json/equal.ts';
import type { Diagnostic } from '../manifests/diagnostic.ts';
import type { LoadedBinding } from '../manifests/file.ts';

/** A binding that is in the cluster and in no file is `live`, or under `--prune` `deleted`. */
export type BindingSource = 'created' | 'updated' | 'unchanged' | 'deleted' | 'live';

interface Applied {
  readonly bindings: readonly Binding[];
  /** By name, for those in the files. */
  readonly sources: ReadonlyMap<string, BindingSource>;
  /** Updates that the API server would refuse. */
  readonly problems: readonly Diagnostic[];
}

export function asCreated({ name, spec }: Pick<LoadedBinding, 'name' | 'spec'>, at: number): Binding {
  const creationTimestamp = new Date(at).toISOString();
  return { metadata: { name, uid: `file:${name}`, generation: 1, creationTimestamp, finalizers: [FINALIZER] }, spec };
}

/** A changed spec raises the generation, as in the API server, so that `health.minServing` has to be met again. */
function asUpdated(before: Binding, { spec, approval }: LoadedBinding): Binding {
  const generation = before.metadata.generation + (sameJSON(before.spec, spec) ? 0 : 1);
  const annotations = {
    ...before.metadata.annotations,
    ...(approval !== undefined && { [APPROVAL_ANNOTATION]: approval }),
  };
  return { ...before, metadata: { ...before.metadata, generation, annotations }, spec };
}

export function applyFiles(live: readonly Binding[], files: readonly LoadedBinding[], now: number): Applied {
  const bindings = new Map(live.map((binding) => [binding.metadata.name, binding]));
  // The older binding wins a conflict. So a new one must be the newest, even if this machine's clock is behind.
  const newest = Math.max(now, ...live.map(({ metadata }) => Date.parse(metadata.creationTimestamp) + 1000));
  const sources = new Map<string, BindingSource>();
  const problems: Diagnostic[] = [];
  for (const loaded of files) {
    const { name, spec, file, line } = loaded;
    const before = bindings.get(name);
    bindings.set(name, before ? asUpdated(before, loaded) : asCreated(loaded, newest));
    sources.set(name, !before ? 'created' : sameJSON(before.spec, spec) ? 'unchanged' : 'updated');
    for (const { path, message } of before ? checkUpdate(before.spec, spec) : []) {
      problems.push({ file, line, field: formatPath(path), message });
    }
  }
  return { bindings: [...bindings.values()], sources, problems };
}

/** As Argo CD or Flux would prune them: the bindings that are in no file are deleted. */
export function pruned(applied: Applied, now: number): Applied {
  const deletionTimestamp = new Date(now).toISOString();
  const sources = new Map(applied.sources);
  const bindings = applied.bindings.map((binding) => {
    if (sources.has(binding.metadata.name)) return binding;
    sources.set(binding.metadata.name, 'deleted');
    return { ...binding, metadata: { ...binding.metadata, deletionTimestamp } };
  });
  return { ...applied, bindings, sources };
}
