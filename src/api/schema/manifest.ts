import { array, mapOf, string } from '../../json/schema.ts';
import { API_VERSION, KIND } from '../binding.ts';
import { mapSchema, NAME, resource, type SchemaNode } from './resource.ts';

/** Kubernetes' own ObjectMeta, which a CRD may not spell out. A manifest saved from a cluster has most of it. */
const metadata: SchemaNode = {
  type: 'object',
  required: ['name'],
  properties: {
    name: { ...NAME, description: 'At most 63 characters. Bindings are cluster-scoped.' },
    labels: mapOf(string),
    annotations: mapOf(string),
    finalizers: array(string),
    ownerReferences: array({ type: 'object' }),
    managedFields: array({ type: 'object' }),
    namespace: string,
    generateName: string,
    uid: string,
    selfLink: string,
    resourceVersion: string,
    generation: { type: 'integer' },
    creationTimestamp: string,
    deletionTimestamp: string,
    deletionGracePeriodSeconds: { type: 'integer' },
  },
};

/** Drops Kubernetes' extensions, and refuses unknown fields as kubectl does. */
function standard(node: SchemaNode): SchemaNode {
  return {
    ...('x-kubernetes-int-or-string' in node && { type: ['integer', 'string'] }),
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
