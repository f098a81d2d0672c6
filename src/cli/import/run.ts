import type { AzureSettings } from '../../azure/azure.ts';
import { counted, someNames } from '../../plan/problem.ts';
import { shortName } from '../../types/ids.ts';
import { visible } from '../../text/visible.ts';
import { type ReportProgress, withProgress } from '../output/progress.ts';
import type { ClusterSettings } from '../settings.ts';
import { AzureReads } from '../simulate/azure-reads.ts';
import { readSnapshot } from '../simulate/snapshot.ts';
import { type BindingDraft, draftOf, whyLeftOut } from './draft.ts';
import { toYAML } from './manifest.ts';
import { readPoolNodes } from './members.ts';
import { bindingName } from './names.ts';
import { parseID, readPools } from './pools.ts';
import { review, section } from './review.ts';

/** Standard output gets valid bindings, or nothing at all. Returns the exit code. */
export async function runImport(given: readonly string[], settings: ClusterSettings & AzureSettings): Promise<number> {
  const ids = given.map(parseID);
  const { drafts, leftOut } = await withProgress((report) => make(ids, settings, report));
  for (const line of leftOut) console.error(visible(line));
  if (drafts.length === 0) throw new Error('No pool is left to import.');
  process.stdout.write(drafts.map(printed).join(''));

  const dryRuns = drafts.filter(({ objections }) => objections.length > 0).map(({ name }) => name);
  const caveat = dryRuns.length > 0 ? ` Comments say why dryRun is set on ${someNames(dryRuns)}.` : '';
  console.error(`Printed ${counted(drafts.length, 'binding')}.${caveat}`);
  return 0;
}

async function make(
  ids: readonly string[],
  settings: ClusterSettings & AzureSettings,
  report: ReportProgress,
): Promise<{ drafts: BindingDraft[]; leftOut: string[] }> {
  const snapshot = await readSnapshot(settings, report);
  if (snapshot.cluster.uninstalling) throw new Error('poolbinder is being uninstalled. Import once it is back.');
  const reads = new AzureReads(settings, report);
  const pools = await readPools(ids, reads);
  const poolIDs = pools.map(({ id }) => id);
  const taken = new Set(snapshot.cluster.bindings.map(({ metadata }) => metadata.name));
  const [drafts, leftOut]: [BindingDraft[], string[]] = [[], []];
  for (const pool of pools) {
    const why = whyLeftOut(pool, snapshot);
    if (why !== undefined) {
      leftOut.push(`Left out ${shortName(pool.id)}. ${why}`);
      continue;
    }
    const name = bindingName(pool.id, poolIDs, taken);
    taken.add(name);
    drafts.push(draftOf(name, pool, await readPoolNodes(pool, snapshot, reads), snapshot));
  }
  return { drafts: drafts.length > 0 ? await review(drafts, snapshot, reads) : [], leftOut };
}

function printed({ name, spec, comments, objections }: BindingDraft): string {
  if (objections.length === 0) return toYAML(name, spec, [...comments, 'Applying this changes nothing in Azure.']);
  return toYAML(name, { ...spec, dryRun: true }, [...comments, ...section('This is a dry run, because:', objections)]);
}
