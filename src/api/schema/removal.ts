import { boolean, choice, defaulted, object, optional, typed } from '../../json/schema.ts';
import { DAY, LABEL_KEY_LENGTH } from '../limits.ts';
import { integer, list, text } from './fields.ts';

const intOrString = typed<number | string>({ 'x-kubernetes-int-or-string': true, maxLength: 16 });

export const removal = object({
  minMembers: defaulted(integer(0, 100_000), 1, [
    'Holds removals that would leave a pool with fewer members.',
    "A member counts if it is poolbinder's, Azure confirms it, it is not Down and, for Inbound traffic, its Node is Ready. 0 allows an empty pool and lifts every other hold too, except that `standby` still needs an answer from Azure's probes.",
    "If the exclusion label is on every member that counts, all of them are held, with their scale sets' models. When an autoscaler signals the last member, it stays until its machine has gone, and the binding reports `Applying` for up to ten minutes.",
  ]),
  maxShrinkPercent: optional(integer(0, 100), [
    'The share of a pool that may be deselected or vanish within ten minutes. 50 when left out.',
    'Beyond that share, all such removals are held (`RemovalHeld`). 100 turns the limit off. The number that must stay is rounded down, and new members count as staying.',
    'The pool is measured against its size just before the first such removal. That size is kept for ten minutes, which do not run during a hold, so a trickle of removals is stopped too. Members that leave for other causes, such as autoscaling, count on neither side.',
    'It also limits how many nodes an edit of the selector may take `owned` labels from.',
  ]),
  maxPerWindow: optional(intOrString, [
    'The most members that leave a pool in one window, such as `2` or `25%`.',
    "A percentage is of the members at the window's start, rounded up. There is no cap when it is left out. Urgent exits ignore it.",
  ]),
  windowSeconds: defaulted(integer(1, DAY), 300, 'The length of that window.'),
  drainSeconds: defaulted(integer(0, DAY), 0, [
    'How long a leaving address stays Down before it is removed.',
    'With `adminState: Down`, the address gets no new flows, and its TCP connections go on. Azure honours that only for load balancing rules that have a probe. The time runs from when Azure shows the address Down. Only for `IP` pools.',
    'If the node is wanted again meanwhile, the state returns to `None`. An address that someone else set Down is never set back, and opens no readiness gate. An address also stays Down if the leader dies before it has recorded an urgent drain, and the node is wanted again by the time that the next leader reads the pool. `status.nodes` shows such a node as `AdminDown`.',
  ]),
  exclusionLabel: optional(choice('Respect', 'Ignore'), [
    '`Respect` lets the exclusion label empty a pool, and `Ignore` disregards the label.',
    'The label is `node.kubernetes.io/exclude-from-external-load-balancers`. It excludes a node with any value, the empty one too, except `false`, `False`, `FALSE`, `f`, `F` and `0`. The value `karpenter`, which Karpenter sets as it drains a node, counts as a signal from an autoscaler, so it never empties a pool.',
    'When this field is left out, the label takes a node out, except that `minMembers` stay. kubeadm gives every control plane node the label with the empty value. Such a node does not join, and if it is a member already it stays, with `RemovalHeld`, until you set this field.',
    'Only for `traffic: Inbound` with `mode: Manage`.',
  ]),
  onCordon: optional(boolean, [
    'A node leaves for as long as it is cordoned.',
    'It leaves under the guards. It waits for other members to be in the pool, and not for their probes, so cordon one node at a time. Only for `traffic: Inbound` with `mode: Manage`.',
  ]),
  onTaints: optional(list(text(LABEL_KEY_LENGTH), 16), [
    'A node leaves for as long as it has a taint with one of these keys.',
    "The taint's value and effect do not matter. The node leaves under the guards. Only for `traffic: Inbound` with `mode: Manage`.",
  ]),
});
