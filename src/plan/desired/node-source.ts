/** Members that come from Nodes: the selected Nodes' addresses, or their machines. */
import type { ClusterNode } from '../../types/cluster.ts';
import { isModel } from '../../types/ids.ts';
import type { Claim } from '../bindings/claims.ts';
import { anySelects, type PoolContext } from '../bindings/pool-context.ts';
import { ADDRESS_DROPPED, NOT_SELECTED } from '../departures.ts';
import { supersederOf } from '../observed/nodes.ts';
import { DEPARTING, inPhase } from '../phase.ts';
import type { Note } from '../problem.ts';
import { wasListed } from './address-source.ts';
import { assistNode } from './assist.ts';
import { withoutNode } from './deleted-nodes.ts';
import { sharedExit } from './exits.ts';
import { eligibility, memberOf } from './select.ts';
import { type Candidate, type DesiredState, keepIfPresent } from './state.ts';

const NO_MACHINE = keepIfPresent('MachineNotFound', 'Azure has no such machine, or is deleting it.');

export function nodeCandidates(pool: PoolContext, claim: Claim): Candidate[] {
  const { input, nodes, machines, ledger, policy } = pool;
  const { binding } = claim;
  const stateOf = eligibility(binding, pool);
  return nodes.selectedBy(binding.spec).map((node): Candidate => {
    const { name, machine } = node;
    // Egress does not depend on the Node's address, so a machine is still repaired if its Node shows none.
    const known = policy.givesEgress && machine && ledger.entries[machine.id];
    const key = known ? machine.id : memberFor(pool, node, claim);
    if (typeof key !== 'string') return { name, node, desired: { kind: 'keepIfPresent', why: key } };
    const entry = ledger.entries[key];
    const desired = policy.ownsMembers ? stateOf(node, entry) : assistNode(node, entry);
    const missing = claim.membership === 'NIC' && machines.existence(key, input.nodeSeen(node)) === 'missing';
    // A list may wrongly omit the machine, so a missing machine must not cancel a removal.
    return { key, name, node, desired: missing && desired.kind !== 'unwanted' ? NO_MACHINE : desired };
  });
}

/** The member that a node stands for in this pool, or why it stands for none. */
function memberFor(pool: PoolContext, node: ClusterNode, claim: Claim): string | Note {
  const key = memberOf(node, claim);
  if (typeof key !== 'string') return key;
  const newer = supersederOf(pool.nodes, node, key);
  if (newer) return { reason: 'Superseded', message: `The newer Node ${newer.name} has its address or machine.` };
  const mayAdopt = claim.membership === 'IP' && pool.policy.ownsMembers;
  if (!mayAdopt || !pool.addresses.isTakenBy(node, key)) return key;
  const message = `Its address changed to ${key}, which is a foreign member of the pool. Correct the Node's address, or remove that member in Azure.`;
  return { reason: 'ForeignAddress', message };
}

/** What happens to a member of these `owners` that is no longer a candidate. */
export function whyAbsent(pool: PoolContext, key: string, owners: readonly Claim[]): DesiredState {
  if (wasListed(pool, key, owners)) return ADDRESS_DROPPED;
  const node = nodeOf(pool, key);
  if (!node) return needsNode(pool, key) ? withoutNode(pool, key) : NOT_SELECTED;
  const specs = owners.map(({ binding }) => binding.spec);
  const urgent = pool.policy.servesConnections && sharedExit(node, specs);
  if (urgent) return urgent;
  // A selected Node whose status has lost its address, or shows someone else's, has not left the cluster.
  const notes = owners.filter((claim) => anySelects([claim], node)).map((claim) => memberFor(pool, node, claim));
  const why = notes.find((note) => typeof note !== 'string' && ['NoAddress', 'ForeignAddress'].includes(note.reason));
  return typeof why === 'object' ? { kind: 'keepIfPresent', why } : NOT_SELECTED;
}

/** The Node that a member belongs to. Undefined if that Node was deleted, even if another Node has the address now. */
function nodeOf({ ledger, nodes, policy }: PoolContext, key: string): ClusterNode | undefined {
  const [recorded, current] = [ledger.entries[key]?.node, nodes.behind(key)];
  const own = recorded && nodes.withUID(recorded.uid);
  if (own) return supersederOf(nodes, own, key) ?? own;
  // A kubelet registers again under its old name, and without the labels that people had set.
  return !recorded || policy.membership === 'NIC' || current?.name === recorded.name ? current : undefined;
}

/** A model may rightly be in a pool without a Node, and so may an instance that joined with its scale set. */
function needsNode({ policy, machines, ledger }: PoolContext, key: string): boolean {
  if (policy.membership === 'IP') return true;
  if (isModel(key)) return false;
  const [scaleSet, entry] = [machines.scaleSetOf(key), ledger.entries[key]];
  if (scaleSet === undefined) return true;
  // For egress, an instance follows its model. If the ledger lacks the model, nothing shows that the set is unwanted.
  const followsModel = policy.givesEgress && (ledger.entries[scaleSet] !== undefined || inPhase(entry, ...DEPARTING));
  return !followsModel && entry?.node !== undefined;
}
