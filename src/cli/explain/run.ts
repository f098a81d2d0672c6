import { isIP } from 'node:net';
import { closest } from '../../api/spelling.ts';
import type { PlanInput } from '../../plan/input.ts';
import { indexOf } from '../../plan/observed/nodes.ts';
import { someNames } from '../../plan/problem.ts';
import type { Cluster, ClusterNode } from '../../types/cluster.ts';
import { canonicalIP, scaleSetListOf, virtualMachineListOf } from '../../types/ids.ts';
import { visible } from '../../text/visible.ts';
import { print } from '../output/print.ts';
import { withProgress } from '../output/progress.ts';
import { type InspectSettings, namespaceOf } from '../settings.ts';
import { AzureReads } from '../simulate/azure-reads.ts';
import { simulate } from '../simulate/simulate.ts';
import { readSnapshot } from '../simulate/snapshot.ts';
import { type Explanation, explanationOf } from './document.ts';
import { describeUnnamed, historyOf } from './history.ts';
import { probesOf } from './probes.ts';
import { storyOf } from './story.ts';
import { explanationWithoutNode, isRemembered, type NodelessExplanation } from './without-node.ts';

/** Returns the exit code. */
export async function runExplain(given: string, settings: InspectSettings): Promise<number> {
  // `kubectl get nodes -o name` prints the prefix.
  const word = given.trim().replace(/^nodes?\//, '');
  const isAddress = isIP(word) !== 0 && !word.includes('%');
  const subject = isAddress ? canonicalIP(word) : word;
  const explanation = await withProgress(async (report): Promise<Explanation | NodelessExplanation> => {
    const { live, ...input } = await readSnapshot(settings, report);
    const { cluster } = input;
    const nodes = indexOf(cluster.nodes);
    const node = nodes.named(subject) ?? (isAddress ? nodes.behind(subject) : undefined);
    if (!node && !isAddress && !isRemembered(subject, input)) throw unknown(subject, cluster);
    const reads = new AzureReads(settings, report);
    if (node) await reads.read(listsAbout(node, input));
    const simulation = await simulate(input, reads);
    const sources = { simulation, live, namespace: namespaceOf(settings) };
    if (!node) {
      const found = explanationWithoutNode(subject, sources);
      const isFixedAddress = cluster.bindings.some(({ spec }) =>
        spec.backendPools?.some((pool) => pool.addresses?.includes(word)),
      );
      const facts = found.memberships.length + found.recentChanges.length + found.errors.length;
      if (facts === 0 && isAddress && !isFixedAddress) throw unknown(subject, cluster);
      return found;
    }
    const { first } = simulation.actual;
    const identified = first.plan.nodes.find(({ uid }) => uid === node.uid) ?? node;
    const probes = await probesOf(identified, cluster.bindings, first, reads);
    const history = historyOf([node.name, subject], cluster.bindings);
    return explanationOf(identified, sources, probes, history);
  });
  print(settings.output, explanation, storyOf);
  return explanation.errors.length > 0 ? 1 : 0;
}

function unknown(name: string, { nodes, bindings }: Cluster): Error {
  const similar = similarNames(name, nodes);
  const advice = similar.length > 0 ? `Did you mean ${someNames(similar)}?` : '"kubectl get nodes" lists them.';
  const unnamed = describeUnnamed(historyOf([], bindings));
  const cause = isIP(name) === 0 ? 'There is no node' : 'No node, bound pool or recent change has the address';
  return new Error([`${cause} "${visible(name)}".`, advice, unnamed].filter(Boolean).join(' '));
}

function similarNames(name: string, nodes: readonly ClusterNode[]): string[] {
  if (name === '') return [];
  const names = nodes.map((node) => node.name);
  const containing = names.filter((candidate) => candidate.includes(name.toLowerCase()));
  return containing.length > 0 ? containing : [closest(name, names) ?? []].flat();
}

/** The planner reads only the machines that a binding selects. Any other may still be in a pool, so read it too. */
function listsAbout({ machine }: ClusterNode, { cluster }: PlanInput): string[] {
  const byNIC = cluster.bindings.some(({ spec }) => spec.backendPools?.some(({ membership }) => membership === 'NIC'));
  if (!machine || !byNIC) return [];
  return [machine.kind === 'vm' ? virtualMachineListOf(machine.id) : scaleSetListOf(machine.id)];
}
