import { choice, object, optional } from '../../json/schema.ts';
import { LABEL_KEY_LENGTH, LABEL_VALUE_LENGTH } from '../limits.ts';
import { list, stringMap, text } from './fields.ts';

export const nodeLabels = object({
  owned: optional(stringMap(LABEL_VALUE_LENGTH), 'Labels kept on every selected node.'),
  whenMember: optional(stringMap(LABEL_VALUE_LENGTH), [
    'Labels kept on a node while Azure confirms it in every pool.',
    'A planned removal waits until the label has gone, and an urgent removal does not. The label also goes when a read shows the node missing or its egress ambiguous, and it stays while Azure cannot be read. Kubernetes does not evict a running pod when a label of its `nodeSelector` goes.',
    'On a selected node that is out of a pool, the label is deleted whoever wrote it, unless another binding holds or wants the key there.',
  ]),
  absent: optional(list(text(LABEL_KEY_LENGTH), 32), [
    'Keys that no selected node may have.',
    'If another client wrote such a label, `conflictPolicy` says whether it is reported or deleted. If another binding holds or wants the key, that binding wins. Dropping a key from this list restores nothing.',
    'Deleting the exclusion label returns a node to every load balancer that it kept the node out of, even if kubeadm or Karpenter set it.',
  ]),
  conflictPolicy: optional(choice('Report', 'TakeOver'), [
    "`TakeOver` overwrites or deletes another client's label. `Report` when left out.",
    '`Report` leaves the label alone, and the binding stalls with `LabelConflict`. Its other keys, nodes and pools carry on. A label that already has the wanted value is shared, and is no conflict. Between two bindings the older one wins, whatever the policy.',
  ]),
});
