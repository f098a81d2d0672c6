import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { CRD_NAME, KIND, VERSION } from '../../src/api/binding.ts';
import { manifestSchema } from '../../src/api/schema/manifest.ts';
import { chartFiles } from './chart.ts';
import { customResourceDefinition } from './crd.ts';
import { pinnedFiles } from './pins.ts';
import { reference } from './reference.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CRD_FILE = `crds/${CRD_NAME}.yaml`;
export const EDITOR_SCHEMA_FILE = `crds/schema/${KIND.toLowerCase()}_${VERSION}.json`;

function yaml(value: object): string {
  const text = stringify(value, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
  return `# Generated from src/api by \`npm run generate\`.\n${text}`;
}

/** The text of every generated file that needs no Helm, by its path from the root. */
export async function generatedFiles(): Promise<Record<string, string>> {
  const style = await resolveConfig(`${ROOT}docs/api.md`);
  const crd = yaml(customResourceDefinition());
  return {
    [CRD_FILE]: crd,
    ...chartFiles(crd),
    ...pinnedFiles(),
    'crds/kustomization.yaml': yaml({
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      resources: [`${CRD_NAME}.yaml`],
    }),
    [EDITOR_SCHEMA_FILE]: `${JSON.stringify(manifestSchema, null, 2)}\n`,
    'docs/api.md': await format(reference(EDITOR_SCHEMA_FILE), { ...style, parser: 'markdown' }),
  };
}
