import { CRD_NAME, GROUP, KIND, PLURAL, VERSION } from '../../src/api/binding.ts';
import { RULES } from '../../src/api/rules.ts';
import { UPDATE_RULES } from '../../src/api/rules/pools.ts';
import type { ValidationRule } from '../../src/api/rules/rule.ts';
import { mapSchema, resource, type SchemaNode } from '../../src/api/schema/resource.ts';

function validation({ cel, message, field, offenders }: Omit<ValidationRule, 'check'>): object {
  return {
    rule: cel,
    message: offenders ? `a key ${message}` : message,
    // Unlike `+`, `format` has a bounded cost for a key of any length.
    ...(offenders && { messageExpression: `${JSON.stringify(`the key %s ${message}`)}.format([${offenders.cel}[0]])` }),
    ...(field && { fieldPath: `.${field}` }),
  };
}

function schemaWithRules(): SchemaNode {
  const unplaced = Map.groupBy([...RULES, ...UPDATE_RULES], (rule) => rule.at);
  const schema = mapSchema(resource, (node, at) => {
    const rules = unplaced.get(at);
    unplaced.delete(at);
    return rules ? { ...node, 'x-kubernetes-validations': rules.map(validation) } : node;
  });
  if (unplaced.size > 0) throw new Error(`Rules name fields that do not exist: ${[...unplaced.keys()].join(', ')}`);
  return schema;
}

const condition = (type: string, field: string) => `.status.conditions[?(@.type=="${type}")].${field}`;
const ready = (field: string) => condition('Ready', field);

export function customResourceDefinition(): object {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: CRD_NAME,
      labels: { 'app.kubernetes.io/name': 'poolbinder' },
      // Deleting the CRD deletes every binding, so no GitOps tool or Helm may do it on its own.
      annotations: {
        'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
        'kustomize.toolkit.fluxcd.io/prune': 'disabled',
        'helm.sh/resource-policy': 'keep',
      },
    },
    spec: {
      group: GROUP,
      scope: 'Cluster',
      names: { kind: KIND, listKind: `${KIND}List`, plural: PLURAL, singular: KIND.toLowerCase(), shortNames: ['bpb'] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            { name: 'Ready', type: 'string', jsonPath: ready('status') },
            { name: 'Members', type: 'string', jsonPath: '.status.membersSummary' },
            { name: 'Reason', type: 'string', jsonPath: ready('reason') },
            { name: 'Serving', type: 'string', jsonPath: condition('Serving', 'status') },
            { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
            { name: 'Message', type: 'string', jsonPath: ready('message'), priority: 1 },
          ],
          schema: { openAPIV3Schema: schemaWithRules() },
        },
      ],
    },
  };
}
