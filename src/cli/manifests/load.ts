import { resolve, sep } from 'node:path';
import { KIND } from '../../api/binding.ts';
import { sameJSON } from '../../json/equal.ts';
import { counted } from '../../plan/problem.ts';
import type { Diagnostic } from './diagnostic.ts';
import { type Loaded, type LoadedBinding, loadFile } from './file.ts';
import { loadRendered } from './render.ts';
import { findSources, type Source } from './sources.ts';
import { folderOf, type Sync, type SyncedFolder } from './syncs.ts';
import { VARIABLE } from './syntax.ts';

export interface LoadOptions {
  readonly allowEmpty?: boolean;
  /** The bindings are to be applied together, so overlays of one base must agree. */
  readonly oneCluster?: boolean;
  /** A binding that is not found will be taken for deleted. Finding none is then no problem. */
  readonly prune?: boolean;
}

export interface Input extends Loaded {
  /** Files with bindings that no kustomization uses, and syncs whose folders were not read. */
  readonly warnings: readonly Diagnostic[];
}

type SourceContent = Partial<Input>;

/**
 * The bindings in files, folders and standard input (`-`). Bad input comes back as problems, and is never thrown.
 * Finding no binding is a problem too, since a wrong path would otherwise pass.
 */
export async function loadBindings(paths: readonly string[], options: LoadOptions = {}): Promise<Input> {
  const { sources, readings, syncs } = await readWithSyncs(paths, options);
  const bindings: LoadedBinding[] = [];
  const byName = new Map<string, LoadedBinding>();
  const problems: Diagnostic[] = [];
  const warnings = readings.flatMap((reading) => reading.warnings ?? []);
  for (const reading of readings) {
    problems.push(...(reading.problems ?? []));
    for (const binding of reading.bindings ?? []) {
      const first = byName.get(binding.name);
      if (!first) byName.set(binding.name, binding);
      if (first && !shareBase(binding, first)) problems.push(repeated(binding, first));
      else if (!first || !options.oneCluster) bindings.push(binding);
      else if (!sameJSON(binding.spec, first.spec)) problems.push(disputed(binding, first));
    }
  }
  for (const [sync, synced] of syncs) {
    if (synced && options.oneCluster) problems.push(...edited(sync, synced, bindings));
    if (!synced && options.prune) warnings.push(unread(sync));
  }
  if (bindings.length === 0 && problems.length === 0 && !options.allowEmpty && !options.prune) {
    const read =
      sources.length === 0 ? 'there is no .yaml, .yml or .json file' : `read ${counted(sources.length, 'file')}`;
    problems.push({ message: `found no ${KIND} (${read}): check the paths` });
  }
  // A mistake in a base comes up in each of its overlays.
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return { bindings, problems: [...distinct.values()], warnings };
}

/** Adds the folders that Flux and Argo CD objects name, and starts over: a new folder may use a file as its base. */
async function readWithSyncs(
  named: readonly string[],
  options: LoadOptions,
): Promise<{ sources: Source[]; readings: SourceContent[]; syncs: Map<Sync, SyncedFolder | undefined> }> {
  const paths = new Set(named);
  const loaded = new Map<string, Loaded>();
  for (;;) {
    const sources = await findSources([...paths]);
    const readings = await Array.fromAsync(readEach(sources, options, loaded));
    const syncs = new Map<Sync, SyncedFolder | undefined>();
    for (const sync of readings.flatMap((reading) => reading.syncs ?? [])) syncs.set(sync, await folderOf(sync));
    const known = paths.size;
    for (const synced of syncs.values()) for (const path of synced?.paths ?? []) paths.add(path);
    if (paths.size === known) return { sources, readings, syncs };
  }
}

/** A base, a Component or a file that a kustomization uses is read only through it, with its patches. */
async function* readEach(
  sources: readonly Source[],
  options: LoadOptions,
  loaded: Map<string, Loaded>,
): AsyncGenerator<SourceContent> {
  // A pipe can be read only once, and rendering is slow.
  const once = async (file: string, load: () => Promise<Loaded>): Promise<Loaded> => {
    const result = loaded.get(file) ?? (await load());
    loaded.set(file, result);
    return result;
  };
  const kustomizations = sources.filter((source) => source.kind === 'kustomization');
  const used = new Set(kustomizations.flatMap(({ parts }) => parts.map(({ realPath }) => realPath)));
  const isUsed = (source: Source): boolean => source.kind !== 'unreadable' && used.has(source.realPath);
  // Kustomizations that use each other would all be skipped as bases. Render them, so that kustomize reports the cycle.
  const isCyclic = (source: Source): boolean =>
    source.kind === 'kustomization' && source.parts.some(({ realPath }) => realPath === source.realPath);

  for (const source of sources.filter((each) => !isUsed(each) || isCyclic(each))) {
    if (source.kind === 'unreadable') yield { problems: [{ file: source.file, message: source.message }] };
    else if (source.kind === 'covered') yield await leftOut(source.file, source.by);
    else if (source.kind === 'file') yield await once(source.file, () => loadFile(source.file));
    else if (source.problems.length > 0) yield { problems: source.problems };
    else if (source.isComponent) yield* loneComponent(source, options);
    else yield await once(source.file, () => loadRendered(source));
  }
}

async function leftOut(file: string, kustomization: string): Promise<SourceContent> {
  if ((await loadFile(file)).written.length === 0) return {};
  const message = `left out, since ${kustomization} does not use it: list it, or if something else applies it, name it too`;
  return { warnings: [{ file, message }] };
}

function unread({ file, title }: Sync): Diagnostic {
  const message = `what ${title} applies is not read, so its bindings would show as deleted: if it has any, name their files too`;
  return { file, message };
}

/** A problem if the sync changes its bindings, since the plan of the files would then differ from what is applied. */
function edited(sync: Sync, { folder }: SyncedFolder, bindings: readonly LoadedBinding[]): Diagnostic[] {
  const own = bindings.filter(({ file, overlay }) => resolve(overlay ?? file).startsWith(resolve(folder) + sep));
  const substituted = sync.substitutes && own.some(({ spec }) => VARIABLE.test(JSON.stringify(spec)));
  const edits = [...sync.edits, ...(substituted ? ['postBuild'] : [])];
  if (own.length === 0 || edits.length === 0) return [];
  const message = `${sync.title} changes its bindings with ${edits.join(' and ')}: render it with flux build or argocd app manifests, and give the output as -`;
  return [{ file: sync.file, message }];
}

/** A Component cannot be rendered alone. `validate` checks the bindings that it adds, but `plan` cannot use them. */
async function* loneComponent(
  { file, parts, origin }: Extract<Source, { kind: 'kustomization' }>,
  { oneCluster }: LoadOptions,
): AsyncGenerator<SourceContent> {
  if (!oneCluster) {
    for (const { path } of parts.filter(({ role }) => role === 'resource')) yield await loadFile(path);
    return;
  }
  const notes = [{ file, message: 'is a Component that no kustomization here uses: name an overlay that does' }];
  yield origin === 'named' ? { problems: notes } : { warnings: notes };
}

function shareBase(a: LoadedBinding, b: LoadedBinding): boolean {
  return a.overlay !== b.overlay && a.file === b.file && a.line === b.line;
}

function disputed({ name, overlay, file }: LoadedBinding, first: LoadedBinding): Diagnostic {
  const message = `renders ${name} differently from ${first.overlay ?? first.file}: name only this cluster's overlay`;
  return { file: overlay ?? file, message };
}

function repeated({ name, file, line }: LoadedBinding, first: LoadedBinding): Diagnostic {
  const place = first.line === undefined ? first.file : `${first.file}:${first.line}`;
  const message = `${name} is also defined at ${place}, and one would overwrite the other: rename one, or check each cluster's files separately`;
  return { file, line, field: 'metadata.name', message };
}
