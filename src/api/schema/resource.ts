import { defaulted, required } from '../../json/schema.ts';
import { API_VERSION, KIND } from '../binding.ts';
import { spec } from './spec.ts';
import { status } from './status.ts';

/** A schema as plain data. */
export interface SchemaNode {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly required?: readonly string[];
  readonly items?: SchemaNode;
  readonly additionalProperties?: SchemaNode | boolean;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly maxLength?: number;
  readonly $schema?: string;
  readonly title?: string;
}

/** The name is part of an annotation key and of a readiness gate, which limits its length. */
export const NAME: SchemaNode = { type: 'string', maxLength: 63 };

/** Applies `edit` to every node, children first. `at` is the node's place, as rules spell it. */
export function mapSchema(node: SchemaNode, edit: (node: SchemaNode, at: string) => SchemaNode, at = ''): SchemaNode {
  const { properties, items, additionalProperties: values } = node;
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, SchemaNode] => [
    name,
    mapSchema(field, edit, at === '' ? name : `${at}.${name}`),
  ]);
  const children = {
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: mapSchema(items, edit, `${at}.*`) }),
    ...(typeof values === 'object' && { additionalProperties: mapSchema(values, edit, `${at}.*`) }),
  };
  return edit({ ...node, ...children }, at);
}

/** The path of every field, such as `spec.backendPools[].id`. */
export function fieldsOf({ properties = {}, items }: SchemaNode, at = ''): string[] {
  if (items) return fieldsOf(items, `${at}[]`);
  return Object.entries(properties).flatMap(([name, field]) => {
    const path = at === '' ? name : `${at}.${name}`;
    return [path, ...fieldsOf(field, path)];
  });
}

/** The whole resource, as a manifest gives it. */
export const resource: SchemaNode = {
  type: 'object',
  description: `A ${KIND} keeps the nodes that it selects in Azure Load Balancer backend pools, and owns labels on them.`,
  properties: {
    apiVersion: { type: 'string', description: `Always ${API_VERSION}.` },
    kind: { type: 'string', description: `Always ${KIND}.` },
    metadata: { type: 'object', properties: { name: NAME } },
    spec: required<object>(spec, 'Which nodes belong in which pools, and which labels they carry.'),
    status: defaulted<object>(
      status,
      { observedGeneration: -1 },
      'What the controller last saw. Only the controller writes it.',
    ),
  },
  required: ['spec'],
};
