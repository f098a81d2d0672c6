import { boolean, choice, defaulted, object, optional, required } from '../../json/schema.ts';
import { DAY, ID_LENGTH, LABEL_KEY_LENGTH, LABEL_VALUE_LENGTH, MAX_OTHER_CLUSTERS, MAX_SERVICES } from '../limits.ts';
import { integer, keyedList, list, stringMap, text } from './fields.ts';
import { nodeLabels } from './node-labels.ts';
import { removal } from './removal.ts';

const requirement = object({
  key: required(text(LABEL_KEY_LENGTH), 'The label to look at.'),
  operator: required(choice('In', 'NotIn', 'Exists', 'DoesNotExist'), 'How the label is tested.'),
  values: optional(
    list(text(LABEL_VALUE_LENGTH), 64),
    'At least one for `In` and `NotIn`, none for `Exists` and `DoesNotExist`.',
  ),
});

export const labelSelector = object({
  matchLabels: optional(stringMap(LABEL_VALUE_LENGTH), 'Labels that a node must have, with these values.'),
  matchExpressions: optional(list(requirement, 32), 'Tests that a node must pass.'),
});

export const poolReference = object({
  id: required(text(ID_LENGTH), [
    'The Azure resource id of the pool.',
    'It may be in any subscription, and in any letter case.',
  ]),
  membership: required(choice('IP', 'NIC'), [
    'Whether the pool lists addresses, or machines refer to the pool.',
    "`IP` writes each node's InternalIP into the pool. A Node with several addresses of the family joins with its first, and keeps that one if their order changes. A Node that changes its address to that of a foreign member keeps its old address in the pool, and is listed as `ForeignAddress`.",
    "`NIC` writes a reference to the pool on scale sets and on the NICs of VMs. The member is the main IP configuration of the family on the primary NIC. References on the machine's other configurations and NICs are foreign.",
    'Immutable while the pool is listed.',
  ]),
  virtualNetworkID: optional(text(ID_LENGTH), [
    "The Azure resource id of the nodes' virtual network.",
    'Only for `IP` pools. It is needed when the pool does not show its network, as an empty pool may not.',
  ]),
  ipFamily: optional(choice('IPv4', 'IPv6'), [
    "Which of a node's addresses joins. `IPv4` when left out.",
    'For dual stack, list one pool for each family. Immutable while the pool is listed.',
  ]),
  addresses: optional(list(text(39), 64), [
    'Fixed addresses that are members, with or without a Node.',
    'Only for `IP` pools. A listed address stays whatever happens to a Node that has it. An address that you drop from this list drains, and leaves under the guards.',
    'Azure accepts a mistyped address, so a new address does not count towards `removal.minMembers` for a member that was dropped at the same time or earlier. Add the new address in one change, check it, and drop the old one in a later change. To move to a new pool and a new address, list both pools first. Renaming the binding while you change its address bypasses this protection.',
    'Listing a foreign address adopts it. To clear a foreign address out of the pool, list it and then drop it. Without `health.probes`, an address that has no Node counts as serving.',
  ]),
});

export const scaleSetSelector = object({
  resourceGroupID: required(text(ID_LENGTH), 'The Azure resource id of their resource group.'),
  matchTags: required(stringMap(256), ['Azure tags that a scale set must have.', 'Give at least one.']),
});

export const serviceRef = object({
  namespace: required(text(63), "The Service's namespace."),
  name: required(text(63), "The Service's name."),
});

const readiness = object({
  serviceRef: optional(serviceRef, [
    'A node is a member only while it runs a serving pod of this Service.',
    'The node needs an endpoint that is ready or serving, and not terminating, so `publishNotReadyAddresses` counts. A member that stops serving leaves under the guards, unless its Node is NotReady.',
    'While the Service is missing, or has no serving endpoint anywhere, no node joins or leaves for this cause. While the Service cannot be read, a drain that has begun is neither finished nor reverted.',
    'A pod with the readiness gate `poolbinder.dev/<binding>` makes its node count as serving as soon as its containers are ready. The gate opens when Azure confirms the node in every pool of the binding. A suspended binding still opens the gates of pods on its members, and a deleted binding opens the gates of the pods that exist as it goes.',
  ]),
  minReadySeconds: optional(integer(0, DAY), [
    'How long a node must have been Ready before it joins.',
    '0 when left out.',
  ]),
});

const health = object({
  minServing: optional(integer(0, 100_000), [
    'A changed spec is Ready only once each pool has this many serving members.',
    'Until then the reason is `TooFewServing`. A later shortfall shows only in the condition `Serving`. 0 when left out.',
  ]),
  probes: optional(boolean, [
    "A member counts as serving only while it passes Azure's health probe.",
    'Azure is asked once a resync, and counts the question as one write for each rule. It is asked less often if that would take more than a tenth of the write budget. Only for `traffic: Inbound`.',
  ]),
});

export const spec = object({
  nodeSelector: optional({ ...labelSelector, 'x-kubernetes-map-type': 'atomic' }, [
    'A Kubernetes label selector for the nodes.',
    'Set this or `allNodes`, unless every pool lists `addresses`. An empty selector is refused.',
  ]),
  allNodes: defaulted(boolean, false, 'Selects every node, in place of `nodeSelector`.'),
  backendPools: optional(keyedList(poolReference, ['id'], 16), [
    'The pools that the selected nodes belong in.',
    'A binding that only owns labels needs none. When you drop a pool from this list, it is emptied once the pools that are still listed can take over. Dropping the last pool is like deleting the binding.',
    'Azure refuses a NIC on two load balancers of the same type, so a move between two such load balancers is one write for each machine. If Azure refuses that write, drop the old pool in one change and add the new one in the next. The machines are in neither pool in between.',
    'A machine that passes from one Outbound binding to another leaves the old pool only once it joins the new one, or after ten minutes.',
  ]),
  traffic: defaulted(choice('Inbound', 'Outbound'), 'Inbound', [
    'Whether the pools take connections or give egress. Immutable.',
    'With `Inbound`, a node joins once it is Ready, and leaves when it is excluded.',
    'With `Outbound`, a node joins at once, and stays while it is NotReady, cordoned or excluded. If its Node is deleted, the machine stays for as long as Azure has it, since it needs egress to register again. Every pool needs `membership: NIC` and an outbound rule.',
  ]),
  mode: defaulted(choice('Manage', 'Assist'), 'Manage', [
    "`Assist` is for the cloud provider's own pools. Immutable.",
    '`Manage` keeps the pools equal to the selection.',
    '`Assist` needs `allNodes`, and only makes the pools follow the exclusion label. It removes an excluded node, and takes the pool out of the model of a scale set whose Nodes are all excluded. The last `removal.minMembers` stay, and any Ready Node in the pool counts towards those. When the label is deleted, it restores the node and the model. Deleting the binding changes nothing in Azure.',
    "Assist does not restore a node that it never saw excluded, a control plane node, a node labelled `kubernetes.azure.com/managed=false`, or a node with an autoscaler's taint. `membership` must match the cluster's backend pool type: `NIC` for `nodeIPConfiguration`, and `IP` for `nodeIP`.",
    "A pool counts as the cloud provider's if its load balancer is named in `--cloud-provider-load-balancers` and is in a resource group that holds Nodes. While that flag has both default names, so does a pool of any other load balancer there that has a rule which the provider made for a Service.",
  ]),
  // Two entries may name one resource group, so no field can be the key.
  scaleSets: optional(list(scaleSetSelector, 8), [
    'Scale sets that join whole, even while they have no Nodes.',
    'Only for `traffic: Outbound`.',
  ]),
  requireProviderID: optional(boolean, [
    'Set to `false` if Nodes name no Azure machine, as on RKE2 or k3s.',
    'A node then needs only an InternalIP. Virtual nodes are still skipped. Only for `IP` pools. `true` when left out.',
  ]),
  writeWhileCreating: optional(boolean, [
    'Adds an instance that has been Creating for a minute without the pool.',
    'Such an instance may need egress to finish booting. Whether Azure then goes on or cancels the creation is unverified. The VMs of a Flexible scale set do not need this field, since their NICs are written without waiting for the VM. Only for `traffic: Outbound`.',
  ]),
  services: optional(keyedList(serviceRef, ['namespace', 'name'], MAX_SERVICES), [
    "Services that get the load balancer's address in their status.",
    'A Service gets, in `status.loadBalancer.ingress` and with the mode `VIP`, the address of each frontend whose rule leads to it through these pools. It needs `type: LoadBalancer` and a `loadBalancerClass`. This field does not decide which nodes are members. Only for `traffic: Inbound` with `mode: Manage`.',
    'If two bindings list one Service, the older binding writes it. A floating IP rule fits every Service that has its port, so it goes to the Service whose health check port its probe asks, and otherwise to the Service that had the address first. A public address is read every hour, and on `poolbinder reconcile`. A frontend with a public IP prefix is passed over.',
    'DNS records follow the address, so it stays when a read fails, a rule is deleted or a pool is empty. It goes when another frontend replaces it, ten seconds after you drop the Service from this list, or once the members of a binding that was deleted under `deletionPolicy: Remove` have left. A dropped Service keeps its address while another binding lists it, or while another Service in this list is missing or cannot be published, since that name may be a typo.',
  ]),
  readiness: optional(readiness, ['What a selected node must do before it joins.', 'Only for `traffic: Inbound`.']),
  removal: defaulted(removal, {}, 'How members leave, and when their removal is held.'),
  health: optional(health, 'When the pools count as serving traffic.'),
  nodeLabels: optional(nodeLabels, [
    'Node labels that this binding owns or forbids.',
    'An owned label is restored when someone changes it. It is released when you drop its key, delete the binding, or once a deselected node is out of the pools. A released label is deleted, unless another field manager holds it too.',
    "A binding writes as the field manager `poolbinder/<binding>`, and lists its keys in the Node's annotation `labels.poolbinder.dev/<binding>`. Leave that annotation in place. A kubelet can write it too, so it counts only for a key that the binding declares or that its field manager owns. If a Node's `managedFields` are reset, and you drop a key before the controller has claimed it again, that label stays.",
    'A key may be in only one of `owned`, `whenMember` and `absent`, and may not be one that `nodeSelector` reads. `agentpool` is refused, and so are keys under `kubernetes.io`, `k8s.io`, `kubernetes.azure.com` and `karpenter.sh`. The exceptions are keys under `node-role.kubernetes.io` and `node-restriction.kubernetes.io`, and the exclusion label in `owned` or `absent`.',
    'One binding may select by a label that another writes. If that closes a cycle, the newest binding in the cycle gets `BindingConflict` and writes no labels.',
  ]),
  standby: optional(boolean, [
    "Takes this binding's members out, once another cluster's members serve.",
    "Enough other members of each pool must pass Azure's probe, so the pool needs a rule with a probe. On standby, readiness gates open at once, and the condition `Serving` counts the other members. Only for `IP` pools with `traffic: Inbound` and `mode: Manage`.",
  ]),
  takeOverFrom: optional(list(text(8), MAX_OTHER_CLUSTERS), [
    'The ids of clusters that no longer run, whose members this binding takes over.',
    "`status.pools[].otherClusters` lists the ids. Those clusters' addresses and restored ledgers become this binding's, and the members that it does not want then leave under the guards. One that has failed the probe for two minutes, or whose address a Node of this cluster has, counts as gone.",
    'A ledger of 0.1.0 names no cluster. Any id takes such a ledger over, unless the names of its addresses say whose it is.',
  ]),
  deletionPolicy: defaulted(choice('Remove', 'Retain'), 'Remove', [
    'Whether members and labels go when the binding is deleted, or a pool is dropped.',
    'With `Remove`, the members that poolbinder added drain and leave after 10 seconds, even if that empties the pool. Adopted members stay: those whose addition poolbinder never ordered, and the instances of a scale set whose model was adopted. If another binding that is no dry run names the pool, the members pass to that binding.',
    'With `Retain`, members and labels stay. Addresses keep their `pb-` names, so a binding that names the pool later adopts them. An address that is draining is first set back from Down, for two minutes at most (`DrainLeft`).',
    'A dry run or an Assist binding always acts as `Retain`.',
  ]),
  dryRun: defaulted(boolean, false, [
    'Reports what the binding would do, and changes nothing.',
    'A dry run has no effect on other bindings, except that none of them removes the members that it had before it became a dry run.',
  ]),
  suspend: defaulted(boolean, false, [
    'Stops every change, even urgent exits and deletion.',
    'No other binding removes the members of a suspended binding. A write that Azure has already accepted still completes, and an address that is draining stays Down.',
  ]),
});
