import { choice, defaulted, object, optional, required, string, typed } from '../../json/schema.ts';
import {
  MAX_APPROVAL_LENGTH,
  MAX_CHANGED_MEMBERS,
  MAX_FOREIGN_MEMBERS,
  MAX_HANDLED_APPROVALS,
  MAX_MESSAGE_LENGTH,
  MAX_OTHER_CLUSTERS,
  MAX_RECENT_CHANGES,
  MAX_STATUS_NODES,
} from '../limits.ts';
import { integer, keyedList, list, text } from './fields.ts';
import { serviceRef } from './spec.ts';

const count = integer(0);
const generation = typed<number>({ type: 'integer', format: 'int64' });
const time = typed<string>({ type: 'string', format: 'date-time' });

export const condition = object({
  type: required(text(316), '`Ready`, `Reconciling`, `Stalled`, `Serving`, `Authorized` or `RemovalsPending`.'),
  status: required(choice('True', 'False', 'Unknown'), 'Whether the condition holds.'),
  reason: required(text(1024), 'The cause, as one word.'),
  message: required(text(MAX_MESSAGE_LENGTH), 'The cause in full, and what to do.'),
  lastTransitionTime: required(time, 'When `status` last changed.'),
  observedGeneration: optional(generation, 'The generation that this condition describes.'),
});

const otherCluster = object({
  id: required(text(8), "That cluster's `status.clusterID`."),
  members: required(count, 'Its addresses in the pool.'),
});

export const poolStatus = object({
  id: required(text(512), 'The Azure resource id of the pool.'),
  wanted: required(count, 'Members that belong in the pool.'),
  members: required(count, 'Members of this binding that a read of Azure confirmed.'),
  serving: optional(count, [
    'Members of this binding that are confirmed, not Down and, for Inbound traffic, Ready.',
    "Only with `health.probes` must they also pass Azure's probe. The count does not show whether a rule uses the pool. Absent without a recent read.",
  ]),
  foreign: required(count, 'Members that poolbinder does not own, and leaves alone.'),
  foreignMembers: optional(
    list(text(512), MAX_FOREIGN_MEMBERS),
    "The first of the foreign members: a Node's name where one has that address or machine, and otherwise the address or the machine's name.",
  ),
  otherClusters: optional(
    keyedList(otherCluster, ['id'], MAX_OTHER_CLUSTERS),
    'The clusters that foreign addresses are named for.',
  ),
  adding: required(count, 'Members still to be added.'),
  removing: required(count, 'Members still to be removed.'),
  held: required(count, 'Members whose removal a guard holds back.'),
});

export const nodeStatus = object({
  name: required(text(253), 'The name of the Node.'),
  reason: required(text(1024), 'Why it is not a plain member, as one word.'),
  message: required(text(MAX_MESSAGE_LENGTH), 'The same in full.'),
});

export const serviceStatus = object({
  ...serviceRef.properties,
  addresses: required(list(text(45)), 'The addresses that this binding gives the Service.'),
});

export const changedMember = object({
  name: required(text(512), "The name of its Node. For a member with no Node, its address or its machine's name."),
  address: optional(text(64), "Its Node's address, where that is known."),
});

export const recentChange = object({
  time: required(time, 'When a read of Azure showed the first of these changes.'),
  lastTime: optional(time, 'The same for the last, if that is later.'),
  pool: required(text(512), 'The names of the load balancer and the pool.'),
  change: required(choice('Added', 'Draining', 'Removed'), 'What happened to the members.'),
  cause: required(text(1024), [
    'Why, as one word.',
    '`Drift` means that something other than poolbinder made the change. `RemovalOvertaken` means that the removal was already under way when its cause ended.',
  ]),
  message: required(text(MAX_MESSAGE_LENGTH), 'The same in full.'),
  fieldManager: optional(text(128), [
    'The client that wrote the label, taint or cordon behind the change, as it names itself.',
    'Absent for a deleted label, an edited selector, or a Node that had several taints when the leader first saw it.',
  ]),
  count: required(count, 'How many members changed.'),
  members: required(list(changedMember, MAX_CHANGED_MEMBERS), 'The first of the members that changed.'),
});

export const status = object({
  observedGeneration: defaulted(generation, -1, [
    'The generation that this status describes.',
    'It is -1 until the controller has looked, so that Flux and Helm wait.',
  ]),
  conditions: optional(keyedList(condition, ['type']), [
    'The conditions, each with a reason.',
    '`Ready`, and while that is false, either `Reconciling` or `Stalled`. A binding with pools also has `Serving`, `Authorized` and `RemovalsPending`.',
  ]),
  clusterID: optional(text(8), [
    "This cluster's id.",
    'It is the first 8 characters of the UID of `kube-system`, and is part of the name of each address that this cluster adds.',
  ]),
  membersSummary: optional(string, 'Confirmed and wanted members of all pools, such as `3/3`.'),
  pools: optional(keyedList(poolStatus, ['id']), 'Counts for each pool.'),
  nodes: optional(keyedList(nodeStatus, ['name'], MAX_STATUS_NODES), [
    'Nodes that are not joining, are leaving or have a problem.',
    "The gravest come first. A change of only this list or of a condition's message is written to at most ten bindings every five seconds, so with many bindings it shows later.",
  ]),
  nodesOmitted: optional(count, 'How many more such nodes did not fit in `nodes`.'),
  services: optional(keyedList(serviceStatus, ['namespace', 'name']), [
    'The addresses that Services have from this binding.',
    'A Service that is dropped from `spec.services` stays here until its address is withdrawn.',
  ]),
  recentChanges: optional(list(recentChange, MAX_RECENT_CHANGES), [
    'The last changes of members, oldest first.',
    'Alike changes within a minute of each other share an entry, and at most five entries are additions. The leader also logs every member as `Member changed`.',
  ]),
  servingGeneration: optional(generation, 'The last generation in which `health.minServing` was met.'),
  handledApprovals: optional(list(text(MAX_APPROVAL_LENGTH), MAX_HANDLED_APPROVALS), [
    'The approvals that were last used.',
    'These are values of the annotation `poolbinder.dev/approve-removals`. Each is good once, and a value that the binding was created with approves nothing.',
  ]),
  labelSelection: optional(string, [
    'The selector that the `owned` labels follow.',
    'It is JSON, and stays behind the spec while an edit of the selector is held.',
  ]),
  lastHandledReconcileAt: optional(string, [
    'The last request of `poolbinder reconcile` that was handled.',
    'It is the value of the annotation `poolbinder.dev/reconcile-requested-at`, once Azure has been read for that request.',
  ]),
});
