# Generated from src/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backendpoolbindings.poolbinder.dev
  labels:
    app.kubernetes.io/name: poolbinder
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    helm.sh/resource-policy: keep
spec:
  group: poolbinder.dev
  scope: Cluster
  names:
    kind: BackendPoolBinding
    listKind: BackendPoolBindingList
    plural: backendpoolbindings
    singular: backendpoolbinding
    shortNames:
      - bpb
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Members
          type: string
          jsonPath: .status.membersSummary
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Serving
          type: string
          jsonPath: .status.conditions[?(@.type=="Serving")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A BackendPoolBinding keeps the nodes that it selects in Azure Load Balancer backend pools, and owns labels on them.
          properties:
            apiVersion:
              type: string
              description: Always poolbinder.dev/v1alpha1.
            kind:
              type: string
              description: Always BackendPoolBinding.
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              properties:
                nodeSelector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                            message: "is not a valid label value: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
                      maxProperties: 32
                      description: Labels that a node must have, with these values.
                      x-kubernetes-validations:
                        - rule: self.all(k, k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: "a key is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/"
                          messageExpression: "\"the key %s is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/\".format([self.filter(k, !(k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))[0]])"
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            description: The label to look at.
                            x-kubernetes-validations:
                              - rule: self.indexOf('/') <= 253 && self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                                message: "is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/"
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label is tested.
                          values:
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              x-kubernetes-validations:
                                - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                                  message: "is not a valid label value: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
                            maxItems: 64
                            x-kubernetes-list-type: atomic
                            description: At least one for `In` and `NotIn`, none for `Exists` and `DoesNotExist`.
                        x-kubernetes-validations:
                          - rule: "!(self.operator in ['In', 'NotIn']) || has(self.values) && size(self.values) > 0"
                            message: "In and NotIn need values: list at least one, or use Exists or DoesNotExist"
                            fieldPath: .values
                          - rule: self.operator in ['In', 'NotIn'] || !has(self.values) || size(self.values) == 0
                            message: "Exists and DoesNotExist take no values: remove them, or use In or NotIn"
                            fieldPath: .values
                      maxItems: 32
                      x-kubernetes-list-type: atomic
                      description: Tests that a node must pass.
                  x-kubernetes-map-type: atomic
                  description: |-
                    A Kubernetes label selector for the nodes.

                    Set this or `allNodes`, unless every pool lists `addresses`. An empty selector is refused.
                  x-kubernetes-validations:
                    - rule: has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0
                      message: "nodeSelector is empty: add matchLabels or matchExpressions, or replace it with allNodes: true"
                allNodes:
                  type: boolean
                  description: Selects every node, in place of `nodeSelector`.
                  default: false
                backendPools:
                  type: array
                  items:
                    type: object
                    required:
                      - id
                      - membership
                    properties:
                      id:
                        type: string
                        maxLength: 512
                        description: |-
                          The Azure resource id of the pool.

                          It may be in any subscription, and in any letter case.
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^/subscriptions/[\w-]+/resourceGroups/[\p{L}\p{N}_().-]*[\p{L}\p{N}_()-]/providers/Microsoft\.Network/loadBalancers/\w[\w.-]*/backendAddressPools/\w[\w.-]*$')
                            message: "is not a backend pool's id: write /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Network/loadBalancers/<name>/backendAddressPools/<pool>"
                      membership:
                        type: string
                        enum:
                          - IP
                          - NIC
                        description: |-
                          Whether the pool lists addresses, or machines refer to the pool.

                          `IP` writes each node's InternalIP into the pool. A Node with several addresses of the family joins with its first, and keeps that one if their order changes. A Node that changes its address to that of a foreign member keeps its old address in the pool, and is listed as `ForeignAddress`.

                          `NIC` writes a reference to the pool on scale sets and on the NICs of VMs. The member is the main IP configuration of the family on the primary NIC. References on the machine's other configurations and NICs are foreign.

                          Immutable while the pool is listed.
                      virtualNetworkID:
                        type: string
                        maxLength: 512
                        description: |-
                          The Azure resource id of the nodes' virtual network.

                          Only for `IP` pools. It is needed when the pool does not show its network, as an empty pool may not.
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^/subscriptions/[\w-]+/resourceGroups/[\p{L}\p{N}_().-]*[\p{L}\p{N}_()-]/providers/Microsoft\.Network/virtualNetworks/\w[\w.-]*$')
                            message: "is not a virtual network's id: write /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Network/virtualNetworks/<name>, with no subnet"
                      ipFamily:
                        type: string
                        enum:
                          - IPv4
                          - IPv6
                        description: |-
                          Which of a node's addresses joins. `IPv4` when left out.

                          For dual stack, list one pool for each family. Immutable while the pool is listed.
                      addresses:
                        type: array
                        items:
                          type: string
                          maxLength: 39
                          x-kubernetes-validations:
                            - rule: self.matches(r'^(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])(\.(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3}$') || self.matches(r'(?i)^[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}$') || self.matches(r'(?i)^([0-9a-f]{1,4}(:[0-9a-f]{1,4})*)?::([0-9a-f]{1,4}(:[0-9a-f]{1,4})*)?$') && !self.matches(r'^:*([^:]+:+){7}[^:]')
                              message: "is not an IP address: write one such as 10.0.0.4 or fd00::4, with no prefix length"
                            - rule: "!self.matches(r'(?i)^((0|127|22[4-9]|2[3-5][0-9])\\.|169\\.254\\.|[0:]+:0*1?$|[0:]+:ffff:|fe[89ab][0-9a-f]:|ff[0-9a-f]{2}:)')"
                              message: "is a loopback, link-local, multicast or unspecified address: use one of the virtual network"
                        maxItems: 64
                        x-kubernetes-list-type: atomic
                        description: |-
                          Fixed addresses that are members, with or without a Node.

                          Only for `IP` pools. A listed address stays whatever happens to a Node that has it. An address that you drop from this list drains, and leaves under the guards.

                          Azure accepts a mistyped address, so a new address does not count towards `removal.minMembers` for a member that was dropped at the same time or earlier. Add the new address in one change, check it, and drop the old one in a later change. To move to a new pool and a new address, list both pools first. Renaming the binding while you change its address bypasses this protection.

                          Listing a foreign address adopts it. To clear a foreign address out of the pool, list it and then drop it. Without `health.probes`, an address that has no Node counts as serving.
                        x-kubernetes-validations:
                          - rule: self.all(a, self.exists_one(b, b.lowerAscii() == a.lowerAscii()))
                            message: "addresses lists one address twice: remove the repeat"
                    x-kubernetes-validations:
                      - rule: self.membership == 'IP' || !has(self.virtualNetworkID)
                        message: "virtualNetworkID is for IP pools only: remove it, or set membership: IP"
                        fieldPath: .virtualNetworkID
                      - rule: "!has(self.addresses) || self.addresses.all(a, a.contains(':') == (has(self.ipFamily) && self.ipFamily == 'IPv6'))"
                        message: "an address is not of the pool's ipFamily, which is IPv4 when left out: correct one of the two"
                        fieldPath: .addresses
                      - rule: self.membership == 'IP' || !has(self.addresses)
                        message: "addresses is for IP pools only: remove it, or set membership: IP"
                        fieldPath: .addresses
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - id
                  description: |-
                    The pools that the selected nodes belong in.

                    A binding that only owns labels needs none. When you drop a pool from this list, it is emptied once the pools that are still listed can take over. Dropping the last pool is like deleting the binding.

                    Azure refuses a NIC on two load balancers of the same type, so a move between two such load balancers is one write for each machine. If Azure refuses that write, drop the old pool in one change and add the new one in the next. The machines are in neither pool in between.

                    A machine that passes from one Outbound binding to another leaves the old pool only once it joins the new one, or after ten minutes.
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, b.id.lowerAscii() == a.id.lowerAscii()))
                      message: "backendPools lists one pool twice (Azure ignores letter case): remove the repeat"
                    - rule: self.all(p, oldSelf.all(o, o.id.lowerAscii() != p.id.lowerAscii() || o.membership == p.membership))
                      message: "a listed pool's membership is immutable: move to another pool, or drop this one and list it again once it is empty"
                    - rule: "self.all(p, oldSelf.all(o, o.id.lowerAscii() != p.id.lowerAscii() || (has(o.ipFamily) ? o.ipFamily : 'IPv4') == (has(p.ipFamily) ? p.ipFamily : 'IPv4')))"
                      message: "a listed pool's ipFamily is immutable: move to another pool, or drop this one and list it again once it is empty"
                traffic:
                  type: string
                  enum:
                    - Inbound
                    - Outbound
                  description: |-
                    Whether the pools take connections or give egress. Immutable.

                    With `Inbound`, a node joins once it is Ready, and leaves when it is excluded.

                    With `Outbound`, a node joins at once, and stays while it is NotReady, cordoned or excluded. If its Node is deleted, the machine stays for as long as Azure has it, since it needs egress to register again. Every pool needs `membership: NIC` and an outbound rule.
                  default: Inbound
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: "traffic is immutable: create a binding with another name, and delete this one"
                mode:
                  type: string
                  enum:
                    - Manage
                    - Assist
                  description: |-
                    `Assist` is for the cloud provider's own pools. Immutable.

                    `Manage` keeps the pools equal to the selection.

                    `Assist` needs `allNodes`, and only makes the pools follow the exclusion label. It removes an excluded node, and takes the pool out of the model of a scale set whose Nodes are all excluded. The last `removal.minMembers` stay, and any Ready Node in the pool counts towards those. When the label is deleted, it restores the node and the model. Deleting the binding changes nothing in Azure.

                    Assist does not restore a node that it never saw excluded, a control plane node, a node labelled `kubernetes.azure.com/managed=false`, or a node with an autoscaler's taint. `membership` must match the cluster's backend pool type: `NIC` for `nodeIPConfiguration`, and `IP` for `nodeIP`.

                    A pool counts as the cloud provider's if its load balancer is named in `--cloud-provider-load-balancers` and is in a resource group that holds Nodes. While that flag has both default names, so does a pool of any other load balancer there that has a rule which the provider made for a Service.
                  default: Manage
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: "mode is immutable: create a binding with another name, and delete this one"
                scaleSets:
                  type: array
                  items:
                    type: object
                    required:
                      - resourceGroupID
                      - matchTags
                    properties:
                      resourceGroupID:
                        type: string
                        maxLength: 512
                        description: The Azure resource id of their resource group.
                        x-kubernetes-validations:
                          - rule: self.matches(r'(?i)^/subscriptions/[\w-]+/resourceGroups/[\p{L}\p{N}_().-]*[\p{L}\p{N}_()-]$')
                            message: "is not a resource group's id: write /subscriptions/<id>/resourceGroups/<group>"
                      matchTags:
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 256
                        maxProperties: 32
                        description: |-
                          Azure tags that a scale set must have.

                          Give at least one.
                        x-kubernetes-validations:
                          - rule: size(self) > 0
                            message: "an empty matchTags would take every scale set of the group: add a tag, such as aks-managed-poolName"
                  maxItems: 8
                  x-kubernetes-list-type: atomic
                  description: |-
                    Scale sets that join whole, even while they have no Nodes.

                    Only for `traffic: Outbound`.
                requireProviderID:
                  type: boolean
                  description: |-
                    Set to `false` if Nodes name no Azure machine, as on RKE2 or k3s.

                    A node then needs only an InternalIP. Virtual nodes are still skipped. Only for `IP` pools. `true` when left out.
                writeWhileCreating:
                  type: boolean
                  description: |-
                    Adds an instance that has been Creating for a minute without the pool.

                    Such an instance may need egress to finish booting. Whether Azure then goes on or cancels the creation is unverified. The VMs of a Flexible scale set do not need this field, since their NICs are written without waiting for the VM. Only for `traffic: Outbound`.
                services:
                  type: array
                  items:
                    type: object
                    required:
                      - namespace
                      - name
                    properties:
                      namespace:
                        type: string
                        maxLength: 63
                        description: The Service's namespace.
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: "is not a namespace's name: use lower-case letters, digits and '-', with a letter or digit at each end"
                      name:
                        type: string
                        maxLength: 63
                        description: The Service's name.
                        x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                            message: "is not a Service's name: use lower-case letters, digits and '-', with a letter or digit at each end"
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - namespace
                    - name
                  description: |-
                    Services that get the load balancer's address in their status.

                    A Service gets, in `status.loadBalancer.ingress` and with the mode `VIP`, the address of each frontend whose rule leads to it through these pools. It needs `type: LoadBalancer` and a `loadBalancerClass`. This field does not decide which nodes are members. Only for `traffic: Inbound` with `mode: Manage`.

                    If two bindings list one Service, the older binding writes it. A floating IP rule fits every Service that has its port, so it goes to the Service whose health check port its probe asks, and otherwise to the Service that had the address first. A public address is read every hour, and on `poolbinder reconcile`. A frontend with a public IP prefix is passed over.

                    DNS records follow the address, so it stays when a read fails, a rule is deleted or a pool is empty. It goes when another frontend replaces it, ten seconds after you drop the Service from this list, or once the members of a binding that was deleted under `deletionPolicy: Remove` have left. A dropped Service keeps its address while another binding lists it, or while another Service in this list is missing or cannot be published, since that name may be a typo.
                readiness:
                  type: object
                  properties:
                    serviceRef:
                      type: object
                      required:
                        - namespace
                        - name
                      properties:
                        namespace:
                          type: string
                          maxLength: 63
                          description: The Service's namespace.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                              message: "is not a namespace's name: use lower-case letters, digits and '-', with a letter or digit at each end"
                        name:
                          type: string
                          maxLength: 63
                          description: The Service's name.
                          x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                              message: "is not a Service's name: use lower-case letters, digits and '-', with a letter or digit at each end"
                      description: |-
                        A node is a member only while it runs a serving pod of this Service.

                        The node needs an endpoint that is ready or serving, and not terminating, so `publishNotReadyAddresses` counts. A member that stops serving leaves under the guards, unless its Node is NotReady.

                        While the Service is missing, or has no serving endpoint anywhere, no node joins or leaves for this cause. While the Service cannot be read, a drain that has begun is neither finished nor reverted.

                        A pod with the readiness gate `poolbinder.dev/<binding>` makes its node count as serving as soon as its containers are ready. The gate opens when Azure confirms the node in every pool of the binding. A suspended binding still opens the gates of pods on its members, and a deleted binding opens the gates of the pods that exist as it goes.
                    minReadySeconds:
                      type: integer
                      minimum: 0
                      maximum: 86400
                      description: |-
                        How long a node must have been Ready before it joins.

                        0 when left out.
                  description: |-
                    What a selected node must do before it joins.

                    Only for `traffic: Inbound`.
                removal:
                  type: object
                  properties:
                    minMembers:
                      type: integer
                      minimum: 0
                      maximum: 100000
                      description: |-
                        Holds removals that would leave a pool with fewer members.

                        A member counts if it is poolbinder's, Azure confirms it, it is not Down and, for Inbound traffic, its Node is Ready. 0 allows an empty pool and lifts every other hold too, except that `standby` still needs an answer from Azure's probes.

                        If the exclusion label is on every member that counts, all of them are held, with their scale sets' models. When an autoscaler signals the last member, it stays until its machine has gone, and the binding reports `Applying` for up to ten minutes.
                      default: 1
                    maxShrinkPercent:
                      type: integer
                      minimum: 0
                      maximum: 100
                      description: |-
                        The share of a pool that may be deselected or vanish within ten minutes. 50 when left out.

                        Beyond that share, all such removals are held (`RemovalHeld`). 100 turns the limit off. The number that must stay is rounded down, and new members count as staying.

                        The pool is measured against its size just before the first such removal. That size is kept for ten minutes, which do not run during a hold, so a trickle of removals is stopped too. Members that leave for other causes, such as autoscaling, count on neither side.

                        It also limits how many nodes an edit of the selector may take `owned` labels from.
                    maxPerWindow:
                      x-kubernetes-int-or-string: true
                      maxLength: 16
                      description: |-
                        The most members that leave a pool in one window, such as `2` or `25%`.

                        A percentage is of the members at the window's start, rounded up. There is no cap when it is left out. Urgent exits ignore it.
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 1 : self.matches(r'^(100|[1-9][0-9]?)%$')"
                          message: maxPerWindow must be a count of at least 1, without quotes, or a whole percentage from 1% to 100%
                    windowSeconds:
                      type: integer
                      minimum: 1
                      maximum: 86400
                      description: The length of that window.
                      default: 300
                    drainSeconds:
                      type: integer
                      minimum: 0
                      maximum: 86400
                      description: |-
                        How long a leaving address stays Down before it is removed.

                        With `adminState: Down`, the address gets no new flows, and its TCP connections go on. Azure honours that only for load balancing rules that have a probe. The time runs from when Azure shows the address Down. Only for `IP` pools.

                        If the node is wanted again meanwhile, the state returns to `None`. An address that someone else set Down is never set back, and opens no readiness gate. An address also stays Down if the leader dies before it has recorded an urgent drain, and the node is wanted again by the time that the next leader reads the pool. `status.nodes` shows such a node as `AdminDown`.
                      default: 0
                    exclusionLabel:
                      type: string
                      enum:
                        - Respect
                        - Ignore
                      description: |-
                        `Respect` lets the exclusion label empty a pool, and `Ignore` disregards the label.

                        The label is `node.kubernetes.io/exclude-from-external-load-balancers`. It excludes a node with any value, the empty one too, except `false`, `False`, `FALSE`, `f`, `F` and `0`. The value `karpenter`, which Karpenter sets as it drains a node, counts as a signal from an autoscaler, so it never empties a pool.

                        When this field is left out, the label takes a node out, except that `minMembers` stay. kubeadm gives every control plane node the label with the empty value. Such a node does not join, and if it is a member already it stays, with `RemovalHeld`, until you set this field.

                        Only for `traffic: Inbound` with `mode: Manage`.
                    onCordon:
                      type: boolean
                      description: |-
                        A node leaves for as long as it is cordoned.

                        It leaves under the guards. It waits for other members to be in the pool, and not for their probes, so cordon one node at a time. Only for `traffic: Inbound` with `mode: Manage`.
                    onTaints:
                      type: array
                      items:
                        type: string
                        maxLength: 317
                        x-kubernetes-validations:
                          - rule: self.indexOf('/') <= 253 && self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                            message: "is not the key of a taint: give the key alone, with no value or effect"
                      maxItems: 16
                      x-kubernetes-list-type: atomic
                      description: |-
                        A node leaves for as long as it has a taint with one of these keys.

                        The taint's value and effect do not matter. The node leaves under the guards. Only for `traffic: Inbound` with `mode: Manage`.
                  description: How members leave, and when their removal is held.
                  default: {}
                health:
                  type: object
                  properties:
                    minServing:
                      type: integer
                      minimum: 0
                      maximum: 100000
                      description: |-
                        A changed spec is Ready only once each pool has this many serving members.

                        Until then the reason is `TooFewServing`. A later shortfall shows only in the condition `Serving`. 0 when left out.
                    probes:
                      type: boolean
                      description: |-
                        A member counts as serving only while it passes Azure's health probe.

                        Azure is asked once a resync, and counts the question as one write for each rule. It is asked less often if that would take more than a tenth of the write budget. Only for `traffic: Inbound`.
                  description: When the pools count as serving traffic.
                nodeLabels:
                  type: object
                  properties:
                    owned:
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                            message: "is not a valid label value: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
                      maxProperties: 32
                      description: Labels kept on every selected node.
                      x-kubernetes-validations:
                        - rule: self.all(k, k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: "a key is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/"
                          messageExpression: "\"the key %s is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/\".format([self.filter(k, !(k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))[0]])"
                        - rule: self.all(k, !k.matches(r'^(agentpool$|([^/]*\.)?(kubernetes\.io|k8s\.io|kubernetes\.azure\.com|karpenter\.sh)/)') || k.matches(r'^([^/]*\.)?node-(role|restriction)\.kubernetes\.io/') || k == 'node.kubernetes.io/exclude-from-external-load-balancers')
                          message: "a key belongs to Kubernetes, AKS or Karpenter: use a prefix of your own, node-role.kubernetes.io/ or node-restriction.kubernetes.io/"
                          messageExpression: "\"the key %s belongs to Kubernetes, AKS or Karpenter: use a prefix of your own, node-role.kubernetes.io/ or node-restriction.kubernetes.io/\".format([self.filter(k, !(!k.matches(r'^(agentpool$|([^/]*\\.)?(kubernetes\\.io|k8s\\.io|kubernetes\\.azure\\.com|karpenter\\.sh)/)') || k.matches(r'^([^/]*\\.)?node-(role|restriction)\\.kubernetes\\.io/') || k == 'node.kubernetes.io/exclude-from-external-load-balancers'))[0]])"
                    whenMember:
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 63
                        x-kubernetes-validations:
                          - rule: self.matches(r'^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$')
                            message: "is not a valid label value: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"
                      maxProperties: 32
                      description: |-
                        Labels kept on a node while Azure confirms it in every pool.

                        A planned removal waits until the label has gone, and an urgent removal does not. The label also goes when a read shows the node missing or its egress ambiguous, and it stays while Azure cannot be read. Kubernetes does not evict a running pod when a label of its `nodeSelector` goes.

                        On a selected node that is out of a pool, the label is deleted whoever wrote it, unless another binding holds or wants the key there.
                      x-kubernetes-validations:
                        - rule: self.all(k, k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: "a key is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/"
                          messageExpression: "\"the key %s is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/\".format([self.filter(k, !(k.indexOf('/') <= 253 && k.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')))[0]])"
                        - rule: self.all(k, !k.matches(r'^(agentpool$|([^/]*\.)?(kubernetes\.io|k8s\.io|kubernetes\.azure\.com|karpenter\.sh)/)') || k.matches(r'^([^/]*\.)?node-(role|restriction)\.kubernetes\.io/') || k == 'node.kubernetes.io/exclude-from-external-load-balancers')
                          message: "a key belongs to Kubernetes, AKS or Karpenter: use a prefix of your own, node-role.kubernetes.io/ or node-restriction.kubernetes.io/"
                          messageExpression: "\"the key %s belongs to Kubernetes, AKS or Karpenter: use a prefix of your own, node-role.kubernetes.io/ or node-restriction.kubernetes.io/\".format([self.filter(k, !(!k.matches(r'^(agentpool$|([^/]*\\.)?(kubernetes\\.io|k8s\\.io|kubernetes\\.azure\\.com|karpenter\\.sh)/)') || k.matches(r'^([^/]*\\.)?node-(role|restriction)\\.kubernetes\\.io/') || k == 'node.kubernetes.io/exclude-from-external-load-balancers'))[0]])"
                        - rule: self.all(k, k != 'node.kubernetes.io/exclude-from-external-load-balancers')
                          message: "a key would exclude each node as it joins: remove it, or move it to owned"
                          messageExpression: "\"the key %s would exclude each node as it joins: remove it, or move it to owned\".format([self.filter(k, !(k != 'node.kubernetes.io/exclude-from-external-load-balancers'))[0]])"
                    absent:
                      type: array
                      items:
                        type: string
                        maxLength: 317
                        x-kubernetes-validations:
                          - rule: self.indexOf('/') <= 253 && self.matches(r'^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                            message: "is not a valid label key: use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end, after an optional lower-case prefix such as example.com/"
                          - rule: "!self.matches(r'^(agentpool$|([^/]*\\.)?(kubernetes\\.io|k8s\\.io|kubernetes\\.azure\\.com|karpenter\\.sh)/)') || self.matches(r'^([^/]*\\.)?node-(role|restriction)\\.kubernetes\\.io/') || self == 'node.kubernetes.io/exclude-from-external-load-balancers'"
                            message: "belongs to Kubernetes, AKS or Karpenter, which rely on it: remove it from absent"
                      maxItems: 32
                      x-kubernetes-list-type: atomic
                      description: |-
                        Keys that no selected node may have.

                        If another client wrote such a label, `conflictPolicy` says whether it is reported or deleted. If another binding holds or wants the key, that binding wins. Dropping a key from this list restores nothing.

                        Deleting the exclusion label returns a node to every load balancer that it kept the node out of, even if kubeadm or Karpenter set it.
                      x-kubernetes-validations:
                        - rule: self.all(k, self.exists_one(other, other == k))
                          message: "a key is listed twice: remove the repeat"
                          messageExpression: '"the key %s is listed twice: remove the repeat".format([self.filter(k, !self.exists_one(other, other == k))[0]])'
                    conflictPolicy:
                      type: string
                      enum:
                        - Report
                        - TakeOver
                      description: |-
                        `TakeOver` overwrites or deletes another client's label. `Report` when left out.

                        `Report` leaves the label alone, and the binding stalls with `LabelConflict`. Its other keys, nodes and pools carry on. A label that already has the wanted value is shared, and is no conflict. Between two bindings the older one wins, whatever the policy.
                  description: |-
                    Node labels that this binding owns or forbids.

                    An owned label is restored when someone changes it. It is released when you drop its key, delete the binding, or once a deselected node is out of the pools. A released label is deleted, unless another field manager holds it too.

                    A binding writes as the field manager `poolbinder/<binding>`, and lists its keys in the Node's annotation `labels.poolbinder.dev/<binding>`. Leave that annotation in place. A kubelet can write it too, so it counts only for a key that the binding declares or that its field manager owns. If a Node's `managedFields` are reset, and you drop a key before the controller has claimed it again, that label stays.

                    A key may be in only one of `owned`, `whenMember` and `absent`, and may not be one that `nodeSelector` reads. `agentpool` is refused, and so are keys under `kubernetes.io`, `k8s.io`, `kubernetes.azure.com` and `karpenter.sh`. The exceptions are keys under `node-role.kubernetes.io` and `node-restriction.kubernetes.io`, and the exclusion label in `owned` or `absent`.

                    One binding may select by a label that another writes. If that closes a cycle, the newest binding in the cycle gets `BindingConflict` and writes no labels.
                  x-kubernetes-validations:
                    - rule: "!has(self.owned) || !has(self.whenMember) || !self.whenMember.exists(k, k in self.owned)"
                      message: "a key is in both owned and whenMember: keep it in one"
                      messageExpression: '"the key %s is in both owned and whenMember: keep it in one".format([self.whenMember.filter(k, k in self.owned)[0]])'
                      fieldPath: .whenMember
                    - rule: "!has(self.owned) || !has(self.absent) || !self.absent.exists(k, k in self.owned)"
                      message: "a key is in both owned and absent: keep it in one"
                      messageExpression: '"the key %s is in both owned and absent: keep it in one".format([self.absent.filter(k, k in self.owned)[0]])'
                      fieldPath: .absent
                    - rule: "!has(self.whenMember) || !has(self.absent) || !self.absent.exists(k, k in self.whenMember)"
                      message: "a key is in both whenMember and absent: keep it in one"
                      messageExpression: '"the key %s is in both whenMember and absent: keep it in one".format([self.absent.filter(k, k in self.whenMember)[0]])'
                      fieldPath: .absent
                standby:
                  type: boolean
                  description: |-
                    Takes this binding's members out, once another cluster's members serve.

                    Enough other members of each pool must pass Azure's probe, so the pool needs a rule with a probe. On standby, readiness gates open at once, and the condition `Serving` counts the other members. Only for `IP` pools with `traffic: Inbound` and `mode: Manage`.
                takeOverFrom:
                  type: array
                  items:
                    type: string
                    maxLength: 8
                    x-kubernetes-validations:
                      - rule: self.matches(r'^[0-9a-f]{8}$')
                        message: "is not a cluster id: give the 8 lower-case hexadecimal characters from status.pools[].otherClusters, in quotes"
                  maxItems: 8
                  x-kubernetes-list-type: atomic
                  description: |-
                    The ids of clusters that no longer run, whose members this binding takes over.

                    `status.pools[].otherClusters` lists the ids. Those clusters' addresses and restored ledgers become this binding's, and the members that it does not want then leave under the guards. One that has failed the probe for two minutes, or whose address a Node of this cluster has, counts as gone.

                    A ledger of 0.1.0 names no cluster. Any id takes such a ledger over, unless the names of its addresses say whose it is.
                deletionPolicy:
                  type: string
                  enum:
                    - Remove
                    - Retain
                  description: |-
                    Whether members and labels go when the binding is deleted, or a pool is dropped.

                    With `Remove`, the members that poolbinder added drain and leave after 10 seconds, even if that empties the pool. Adopted members stay: those whose addition poolbinder never ordered, and the instances of a scale set whose model was adopted. If another binding that is no dry run names the pool, the members pass to that binding.

                    With `Retain`, members and labels stay. Addresses keep their `pb-` names, so a binding that names the pool later adopts them. An address that is draining is first set back from Down, for two minutes at most (`DrainLeft`).

                    A dry run or an Assist binding always acts as `Retain`.
                  default: Remove
                dryRun:
                  type: boolean
                  description: |-
                    Reports what the binding would do, and changes nothing.

                    A dry run has no effect on other bindings, except that none of them removes the members that it had before it became a dry run.
                  default: false
                suspend:
                  type: boolean
                  description: |-
                    Stops every change, even urgent exits and deletion.

                    No other binding removes the members of a suspended binding. A write that Azure has already accepted still completes, and an address that is draining stays Down.
                  default: false
              description: Which nodes belong in which pools, and which labels they carry.
              x-kubernetes-validations:
                - rule: has(self.nodeSelector) || self.allNodes || has(self.backendPools) && size(self.backendPools) > 0 && self.backendPools.all(p, has(p.addresses))
                  message: "no nodes are selected: set nodeSelector, or allNodes: true for every node, or addresses on every pool"
                  fieldPath: .nodeSelector
                - rule: "!(has(self.nodeSelector) && self.allNodes)"
                  message: "nodeSelector and allNodes exclude each other: remove one"
                  fieldPath: .allNodes
                - rule: self.traffic != 'Outbound' || !has(self.backendPools) || self.backendPools.all(p, p.membership == 'NIC')
                  message: "an IP pool gives no dependable egress address: with traffic: Outbound, set membership: NIC on every pool"
                  fieldPath: .traffic
                - rule: self.traffic != 'Outbound' || !has(self.readiness)
                  message: "a node needs egress before it is ready: with traffic: Outbound, remove readiness"
                  fieldPath: .readiness
                - rule: self.traffic != 'Outbound' || !has(self.health) || !has(self.health.probes) || !self.health.probes
                  message: "an outbound rule has no probe: with traffic: Outbound, remove health.probes"
                  fieldPath: .health.probes
                - rule: self.traffic == 'Outbound' || !has(self.scaleSets) || size(self.scaleSets) == 0
                  message: "scaleSets is for egress only: remove it, or set traffic: Outbound"
                  fieldPath: .scaleSets
                - rule: self.removal.drainSeconds == 0 || !has(self.backendPools) || self.backendPools.all(p, p.membership == 'IP')
                  message: "only IP pools can drain: remove drainSeconds, or move the NIC pools to a binding of their own"
                  fieldPath: .removal.drainSeconds
                - rule: self.traffic == 'Inbound' && self.mode == 'Manage' || !has(self.removal.exclusionLabel)
                  message: "exclusionLabel is for traffic: Inbound with mode: Manage only: remove it"
                  fieldPath: .removal.exclusionLabel
                - rule: self.traffic == 'Inbound' && self.mode == 'Manage' || !has(self.removal.onCordon) || !self.removal.onCordon
                  message: "onCordon is for traffic: Inbound with mode: Manage only: remove it"
                  fieldPath: .removal.onCordon
                - rule: self.traffic == 'Inbound' && self.mode == 'Manage' || !has(self.removal.onTaints) || size(self.removal.onTaints) == 0
                  message: "onTaints is for traffic: Inbound with mode: Manage only: remove it"
                  fieldPath: .removal.onTaints
                - rule: "!has(self.services) || size(self.services) == 0 || self.traffic == 'Inbound' && self.mode == 'Manage' && has(self.backendPools) && size(self.backendPools) > 0"
                  message: "services is for a binding with backendPools, traffic: Inbound and mode: Manage only: remove it"
                  fieldPath: .services
                - rule: "!has(self.standby) || !self.standby || self.traffic == 'Inbound' && self.mode == 'Manage' && (!has(self.backendPools) || self.backendPools.all(p, p.membership == 'IP'))"
                  message: "standby is for IP pools with traffic: Inbound and mode: Manage only: remove it"
                  fieldPath: .standby
                - rule: "!has(self.requireProviderID) || self.requireProviderID || !has(self.backendPools) || self.backendPools.all(p, p.membership == 'IP')"
                  message: "a NIC pool needs the machine that a providerID names: remove requireProviderID, or use membership: IP"
                  fieldPath: .requireProviderID
                - rule: self.traffic == 'Outbound' || !has(self.writeWhileCreating) || !self.writeWhileCreating
                  message: "writeWhileCreating is for egress only: remove it, or set traffic: Outbound"
                  fieldPath: .writeWhileCreating
                - rule: self.mode != 'Assist' || self.allNodes
                  message: "the cloud provider's pools hold every node: with mode: Assist, set allNodes: true and no nodeSelector"
                  fieldPath: .mode
                - rule: self.mode != 'Assist' || self.traffic == 'Inbound'
                  message: "mode: Assist is for inbound pools only: remove traffic, or set mode: Manage"
                  fieldPath: .traffic
                - rule: self.mode != 'Assist' || !has(self.readiness)
                  message: "mode: Assist follows the exclusion label only: remove readiness"
                  fieldPath: .readiness
                - rule: self.mode != 'Assist' || self.removal.drainSeconds == 0
                  message: "mode: Assist does not drain: remove drainSeconds"
                  fieldPath: .removal.drainSeconds
                - rule: self.mode != 'Assist' || !has(self.removal.maxPerWindow)
                  message: "mode: Assist does not pace removals: remove maxPerWindow"
                  fieldPath: .removal.maxPerWindow
                - rule: self.mode != 'Assist' || !has(self.backendPools) || self.backendPools.all(p, !has(p.addresses))
                  message: "the cloud provider would remove a fixed address from its pool: with mode: Assist, remove addresses"
                  fieldPath: .backendPools
                - rule: "!has(self.nodeSelector) || !has(self.nodeLabels) || !has(self.nodeLabels.owned) || !self.nodeLabels.owned.exists(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))"
                  message: "a key is read by nodeSelector, so the binding would decide its own selection: use another key"
                  messageExpression: '"the key %s is read by nodeSelector, so the binding would decide its own selection: use another key".format([self.nodeLabels.owned.filter(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))[0]])'
                  fieldPath: .nodeLabels.owned
                - rule: "!has(self.nodeSelector) || !has(self.nodeLabels) || !has(self.nodeLabels.whenMember) || !self.nodeLabels.whenMember.exists(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))"
                  message: "a key is read by nodeSelector, so the binding would decide its own selection: use another key"
                  messageExpression: '"the key %s is read by nodeSelector, so the binding would decide its own selection: use another key".format([self.nodeLabels.whenMember.filter(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))[0]])'
                  fieldPath: .nodeLabels.whenMember
                - rule: "!has(self.nodeLabels) || !has(self.nodeLabels.whenMember) || size(self.nodeLabels.whenMember) == 0 || has(self.backendPools) && size(self.backendPools) > 0"
                  message: "whenMember needs a pool to be a member of: add backendPools, or move the labels to owned"
                  fieldPath: .nodeLabels.whenMember
                - rule: "!self.allNodes || !has(self.nodeLabels) || !has(self.nodeLabels.owned) || !('node.kubernetes.io/exclude-from-external-load-balancers' in self.nodeLabels.owned)"
                  message: "the exclusion label on every node would empty every load balancer: replace allNodes with a nodeSelector"
                  fieldPath: .nodeLabels.owned
                - rule: "!has(self.nodeSelector) || !has(self.nodeLabels) || !has(self.nodeLabels.absent) || !self.nodeLabels.absent.exists(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))"
                  message: "a key is read by nodeSelector, so the binding would decide its own selection: use another key"
                  messageExpression: '"the key %s is read by nodeSelector, so the binding would decide its own selection: use another key".format([self.nodeLabels.absent.filter(k, has(self.nodeSelector.matchLabels) && k in self.nodeSelector.matchLabels || has(self.nodeSelector.matchExpressions) && self.nodeSelector.matchExpressions.exists(e, e.key == k))[0]])'
                  fieldPath: .nodeLabels.absent
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                  description: |-
                    The generation that this status describes.

                    It is -1 until the controller has looked, so that Flux and Helm wait.
                  default: -1
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: "`Ready`, `Reconciling`, `Stalled`, `Serving`, `Authorized` or `RemovalsPending`."
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether the condition holds.
                      reason:
                        type: string
                        maxLength: 1024
                        description: The cause, as one word.
                      message:
                        type: string
                        maxLength: 1024
                        description: The cause in full, and what to do.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When `status` last changed.
                      observedGeneration:
                        type: integer
                        format: int64
                        description: The generation that this condition describes.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: |-
                    The conditions, each with a reason.

                    `Ready`, and while that is false, either `Reconciling` or `Stalled`. A binding with pools also has `Serving`, `Authorized` and `RemovalsPending`.
                clusterID:
                  type: string
                  maxLength: 8
                  description: |-
                    This cluster's id.

                    It is the first 8 characters of the UID of `kube-system`, and is part of the name of each address that this cluster adds.
                membersSummary:
                  type: string
                  description: Confirmed and wanted members of all pools, such as `3/3`.
                pools:
                  type: array
                  items:
                    type: object
                    required:
                      - id
                      - wanted
                      - members
                      - foreign
                      - adding
                      - removing
                      - held
                    properties:
                      id:
                        type: string
                        maxLength: 512
                        description: The Azure resource id of the pool.
                      wanted:
                        type: integer
                        minimum: 0
                        description: Members that belong in the pool.
                      members:
                        type: integer
                        minimum: 0
                        description: Members of this binding that a read of Azure confirmed.
                      serving:
                        type: integer
                        minimum: 0
                        description: |-
                          Members of this binding that are confirmed, not Down and, for Inbound traffic, Ready.

                          Only with `health.probes` must they also pass Azure's probe. The count does not show whether a rule uses the pool. Absent without a recent read.
                      foreign:
                        type: integer
                        minimum: 0
                        description: Members that poolbinder does not own, and leaves alone.
                      foreignMembers:
                        type: array
                        items:
                          type: string
                          maxLength: 512
                        maxItems: 20
                        x-kubernetes-list-type: atomic
                        description: "The first of the foreign members: a Node's name where one has that address or machine, and otherwise the address or the machine's name."
                      otherClusters:
                        type: array
                        items:
                          type: object
                          required:
                            - id
                            - members
                          properties:
                            id:
                              type: string
                              maxLength: 8
                              description: That cluster's `status.clusterID`.
                            members:
                              type: integer
                              minimum: 0
                              description: Its addresses in the pool.
                        maxItems: 8
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys:
                          - id
                        description: The clusters that foreign addresses are named for.
                      adding:
                        type: integer
                        minimum: 0
                        description: Members still to be added.
                      removing:
                        type: integer
                        minimum: 0
                        description: Members still to be removed.
                      held:
                        type: integer
                        minimum: 0
                        description: Members whose removal a guard holds back.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - id
                  description: Counts for each pool.
                nodes:
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - reason
                      - message
                    properties:
                      name:
                        type: string
                        maxLength: 253
                        description: The name of the Node.
                      reason:
                        type: string
                        maxLength: 1024
                        description: Why it is not a plain member, as one word.
                      message:
                        type: string
                        maxLength: 1024
                        description: The same in full.
                  maxItems: 50
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - name
                  description: |-
                    Nodes that are not joining, are leaving or have a problem.

                    The gravest come first. A change of only this list or of a condition's message is written to at most ten bindings every five seconds, so with many bindings it shows later.
                nodesOmitted:
                  type: integer
                  minimum: 0
                  description: How many more such nodes did not fit in `nodes`.
                services:
                  type: array
                  items:
                    type: object
                    required:
                      - namespace
                      - name
                      - addresses
                    properties:
                      namespace:
                        type: string
                        maxLength: 63
                        description: The Service's namespace.
                      name:
                        type: string
                        maxLength: 63
                        description: The Service's name.
                      addresses:
                        type: array
                        items:
                          type: string
                          maxLength: 45
                        x-kubernetes-list-type: atomic
                        description: The addresses that this binding gives the Service.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - namespace
                    - name
                  description: |-
                    The addresses that Services have from this binding.

                    A Service that is dropped from `spec.services` stays here until its address is withdrawn.
                recentChanges:
                  type: array
                  items:
                    type: object
                    required:
                      - time
                      - pool
                      - change
                      - cause
                      - message
                      - count
                      - members
                    properties:
                      time:
                        type: string
                        format: date-time
                        description: When a read of Azure showed the first of these changes.
                      lastTime:
                        type: string
                        format: date-time
                        description: The same for the last, if that is later.
                      pool:
                        type: string
                        maxLength: 512
                        description: The names of the load balancer and the pool.
                      change:
                        type: string
                        enum:
                          - Added
                          - Draining
                          - Removed
                        description: What happened to the members.
                      cause:
                        type: string
                        maxLength: 1024
                        description: |-
                          Why, as one word.

                          `Drift` means that something other than poolbinder made the change. `RemovalOvertaken` means that the removal was already under way when its cause ended.
                      message:
                        type: string
                        maxLength: 1024
                        description: The same in full.
                      fieldManager:
                        type: string
                        maxLength: 128
                        description: |-
                          The client that wrote the label, taint or cordon behind the change, as it names itself.

                          Absent for a deleted label, an edited selector, or a Node that had several taints when the leader first saw it.
                      count:
                        type: integer
                        minimum: 0
                        description: How many members changed.
                      members:
                        type: array
                        items:
                          type: object
                          required:
                            - name
                          properties:
                            name:
                              type: string
                              maxLength: 512
                              description: The name of its Node. For a member with no Node, its address or its machine's name.
                            address:
                              type: string
                              maxLength: 64
                              description: Its Node's address, where that is known.
                        maxItems: 5
                        x-kubernetes-list-type: atomic
                        description: The first of the members that changed.
                  maxItems: 20
                  x-kubernetes-list-type: atomic
                  description: |-
                    The last changes of members, oldest first.

                    Alike changes within a minute of each other share an entry, and at most five entries are additions. The leader also logs every member as `Member changed`.
                servingGeneration:
                  type: integer
                  format: int64
                  description: The last generation in which `health.minServing` was met.
                handledApprovals:
                  type: array
                  items:
                    type: string
                    maxLength: 128
                  maxItems: 20
                  x-kubernetes-list-type: atomic
                  description: |-
                    The approvals that were last used.

                    These are values of the annotation `poolbinder.dev/approve-removals`. Each is good once, and a value that the binding was created with approves nothing.
                labelSelection:
                  type: string
                  description: |-
                    The selector that the `owned` labels follow.

                    It is JSON, and stays behind the spec while an edit of the selector is held.
                lastHandledReconcileAt:
                  type: string
                  description: |-
                    The last request of `poolbinder reconcile` that was handled.

                    It is the value of the annotation `poolbinder.dev/reconcile-requested-at`, once Azure has been read for that request.
              description: What the controller last saw. Only the controller writes it.
              default:
                observedGeneration: -1
          required:
            - spec
