/** A kustomization's bindings as kustomize renders them. */
import { execFile, type ExecFileException } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { isObject, valueAt } from '../../api/violation.ts';
import { sameJSON } from '../../json/equal.ts';
import type { Diagnostic } from './diagnostic.ts';
import { type Loaded, loadFile, type Locate, readManifests, type WrittenBinding } from './file.ts';
import type { Kustomization } from './kustomization.ts';
import { MAX_FILE_MIB, MIB, RENDER_SECONDS, Unreadable } from './limits.ts';

const RENDERERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;
const BY_HAND = 'render it yourself, and give the output as -';

export async function loadRendered({ file, parts }: Kustomization): Promise<Loaded> {
  const resources: WrittenBinding[] = [];
  const causes: Diagnostic[] = [];
  for (const { path, role } of parts.filter((part) => part.role !== 'folder')) {
    const { written, problems } = await loadFile(path);
    if (role === 'resource') resources.push(...written);
    // A patch is partial by design, so only its syntax can be judged.
    causes.push(...problems.filter(({ line, field }) => line && (role === 'resource' || field === undefined)));
  }
  try {
    const rendered = readManifests(file, await render(dirname(file)), locateIn(resources, file));
    return { ...rendered, bindings: rendered.bindings.map((binding) => ({ ...binding, overlay: file })) };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    // Kustomize's errors seldom name a line, so add the problems that we found in its files.
    return { bindings: [], problems: [...causes, { file, message: error.message }] };
  }
}

async function render(folder: string): Promise<string> {
  // As Flux does, allow files from outside the folder. An absolute path cannot pass for a flag or a URL.
  const args = [resolve(folder), '--load-restrictor=LoadRestrictionsNone'];
  const limits = { maxBuffer: MAX_FILE_MIB * MIB, timeout: RENDER_SECONDS * 1000 };
  for (const [program, verb] of RENDERERS) {
    try {
      return (await promisify(execFile)(program, [verb, ...args], limits)).stdout;
    } catch (error) {
      const failure = error as ExecFileException;
      if (failure.code !== 'ENOENT') throw new Unreadable(`${program} ${verb} ${describeFailure(failure)}`);
    }
  }
  throw new Unreadable(`needs kustomize or kubectl, and neither is on the PATH: install one, or ${BY_HAND}`);
}

function describeFailure({ code, killed, stderr = '', message }: ExecFileException): string {
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') {
    return `prints more than the limit of ${MAX_FILE_MIB} MiB: name a folder that holds less`;
  }
  if (killed) return `did not end in ${RENDER_SECONDS} s: check its remote bases, or ${BY_HAND}`;
  const said = stderr.replace(/^# Warning.*$/gm, '').trim() || message;
  // Some builds of kubectl wrap the error in a log line.
  const cause = /"command failed" err=["<]\s*(.*?)\s*[">]$/s.exec(said)?.[1] ?? said.replace(/^error: /i, '');
  return `failed: ${cause.replace(/\s+/g, ' ')}`;
}

/** Points to the resource file if rendering left the value unchanged, and otherwise to the kustomization. */
function locateIn(resources: readonly WrittenBinding[], kustomization: string): Locate {
  return (rendered, path) => {
    const name = nameOf(rendered);
    // An overlay may have added a prefix or a suffix.
    const [base] = resources
      .filter(({ manifest }) => name.includes(nameOf(manifest)))
      .toSorted((a, b) => nameOf(b.manifest).length - nameOf(a.manifest).length);
    // A missing field is judged by its parent.
    const known = valueAt(rendered, path) === undefined ? path.slice(0, -1) : path;
    const isAsWritten = path.length === 0 || sameJSON(valueAt(base?.manifest, known), valueAt(rendered, known));
    return base && isAsWritten ? base.placeOf(path) : { file: kustomization, binding: name };
  };
}

function nameOf({ metadata }: Record<string, unknown>): string {
  return isObject(metadata) && typeof metadata.name === 'string' ? metadata.name : '';
}
