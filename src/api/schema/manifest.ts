import { API_VERSION, KIND } from '../binding.ts';
import type { SchemaNode } from './fields.ts';
import { mapSchema, NAME, resource } from './resource.ts';

const text = { type: 'string' };
const textMap = { type: 'object', additionalProperties: text };

/** Kubernetes' own ObjectMeta, which a CRD may not spell out. A manifest saved from a cluster has most of it. */
const metadata: SchemaNode = {
  type: 'object',
  required: ['name'],
  properties: {
    name: { ...NAME, description: 'At most 63 characters. Bindings are cluster-scoped.' },
    labels: textMap,
    annotations: textMap,
    finalizers: { type: 'array', items: text },
    ownerReferences: { type: 'array', items: { type: 'object' } },
    managedFields: { type: 'array', items: { type: 'object' } },
    namespace: text,
    generateName: text,
    uid: text,
    selfLink: text,
    resourceVersion: text,
    generation: { type: 'integer' },
    creationTimestamp: text,
    deletionTimestamp: text,
    deletionGracePeriodSeconds: { type: 'integer' },
  },
};

/** Drops Kubernetes' extensions, and refuses unknown fields as kubectl does. */
function standard(node: SchemaNode): SchemaNode {
  return {
    ...(node['x-kubernetes-int-or-string'] === true && { type: ['integer', 'string'] }),
    ...Object.fromEntries(Object.entries(node).filter(([keyword]) => !keyword.startsWith('x-'))),
    ...(node.properties && { additionalProperties: false }),
  };
}

/** A manifest in standard JSON Schema, for the offline check and for editors. */
export const manifestSchema: SchemaNode = mapSchema(
  {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: KIND,
    ...resource,
    required: ['apiVersion', 'kind', 'metadata', 'spec'],
    properties: {
      ...resource.properties,
      apiVersion: { type: 'string', enum: [API_VERSION] },
      kind: { type: 'string', enum: [KIND] },
      metadata,
      status: { type: 'object', description: 'Written by the controller, and ignored in a manifest.' },
    },
  },
  standard,
);
