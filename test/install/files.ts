import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

export const ROOT = join(import.meta.dirname, '../..');

export function read(path: string): string {
  return readFileSync(join(ROOT, path), 'utf8');
}

export function objectsIn(yaml: string): any[] {
  return parseAllDocuments(yaml).flatMap((document) => document.toJS() ?? []);
}

export function named(objects: readonly any[], kind: string, name: string): any {
  const found = objects.find((object) => object.kind === kind && object.metadata.name === name);
  if (!found) throw new Error(`There is no ${kind} ${name}`);
  return found;
}

/** The arguments of the one kubectl command in a page of the manual that contains `words`. */
export function documentedKubectl(page: string, words: string): string[] {
  const lines = read(page).split('\n');
  const [line, ...more] = lines.filter((each) => each.startsWith('kubectl ') && each.includes(words));
  if (!line || more.length > 0) throw new Error(`${page} needs exactly one command with "${words}"`);
  return [...line.matchAll(/'([^']*)'|\S+/g)]
    .slice(1)
    .map(([word, quoted]) => quoted ?? (word.startsWith('manifests') ? join(ROOT, word) : word));
}

export function azureActions(role: 'read-only' | 'ip-pools' | 'nic-pools'): string[] {
  return JSON.parse(read(`manifests/azure/${role}.json`)).Actions;
}
