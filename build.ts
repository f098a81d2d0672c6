/** `npm run build`: bundles the sources and their libraries into dist/, which then runs with no node_modules. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type OutputBundle, type Plugin } from 'rolldown';

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
const NOTICE_FILE = /^(licen[cs]e|notice|copying|third-?party)/i;

/** Writes the licence of each package that has code in the bundle. */
const notices: Plugin = {
  name: 'notices',
  generateBundle(_, bundle) {
    const source = bundledFolders(bundle)
      .map(noticeOf)
      .join(`\n\n${'='.repeat(80)}\n\n`);
    this.emitFile({ type: 'asset', fileName: 'THIRD-PARTY-NOTICES.txt', source });
  },
};

/** Lists the same packages in CycloneDX, since a scanner that looks for node_modules finds none of them. */
const billOfMaterials: Plugin = {
  name: 'bill-of-materials',
  generateBundle(_, bundle) {
    const { name, version } = manifestOf(import.meta.dirname);
    // npm may install one version of a package in several folders.
    const libraries = new Map(
      bundledFolders(bundle)
        .map(componentOf)
        .map((each) => [each.purl, each]),
    );
    const bill = {
      bomFormat: 'CycloneDX',
      specVersion: '1.6',
      version: 1,
      metadata: { component: { type: 'application', name, version } },
      components: [...libraries.values()],
    };
    this.emitFile({ type: 'asset', fileName: 'sbom.cdx.json', source: `${JSON.stringify(bill, null, 2)}\n` });
  },
};

/** The Kubernetes client needs undici, a megabyte of code, only for its generated API, which is not used here. */
const withoutUndici: Plugin = {
  name: 'without-undici',
  resolveId: (id, importer) => (id === 'undici' && importer?.includes('client-node') ? '\0undici' : null),
  load: (id) => (id === '\0undici' ? 'export let Agent, ProxyAgent, fetch;' : null),
};

function bundledFolders(bundle: OutputBundle): string[] {
  const modules = Object.values(bundle).flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
  return [...new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id) ?? []))].toSorted();
}

function manifestOf(folder: string): { name: string; version: string; license?: string } {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}

function componentOf(folder: string) {
  const { name, version, license } = manifestOf(folder);
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
  return { type: 'library', name, version, purl, licenses: license ? [{ expression: license }] : [] };
}

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license } = manifestOf(folder);
  const files = readdirSync(folder).toSorted();
  const found = files.filter((file) => NOTICE_FILE.test(file));
  // A package with no licence file states its terms in its README.
  const texts = found.length > 0 ? found : files.filter((file) => /^readme/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
}

await build({
  cwd: import.meta.dirname,
  input: 'src/cli/main.ts',
  platform: 'node',
  transform: {
    define: {
      // BullMQ's packer would search for an optional native addon.
      'process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED': '"true"',
      // Azure's SDK asks whether each body is a FormData. None is, and asking makes Node load the whole of fetch.
      'typeof FormData': '"undefined"',
    },
  },
  external: ['msgpackr-extract'],
  plugins: [notices, billOfMaterials, withoutUndici],
  // A library's ESM files let the unused ones be left out.
  resolve: { mainFields: ['module', 'main'] },
  treeshake: {
    // The Kubernetes client takes two names from an index of 800 generated files, and does not mark them as pure.
    moduleSideEffects: [
      { test: /client-node[\\/]dist[\\/]gen[\\/]/, sideEffects: false },
      { test: /bullmq[\\/]dist[\\/]esm[\\/]/, sideEffects: false },
    ],
  },
  output: {
    dir: 'dist',
    cleanDir: true,
    // To import one of Node's modules as ESM is to load all that it would load lazily, such as the whole of fetch.
    format: 'cjs',
    strict: true,
    entryFileNames: 'cli/main.js',
    chunkFileNames: 'chunks/[name]-[hash].js',
    sourcemap: true,
    // Node holds each map in memory, and a stack trace needs only files and lines.
    sourcemapExcludeSources: true,
    // Errors are told apart by the names of their classes.
    keepNames: true,
    minify: { compress: true, mangle: { keepNames: true }, codegen: { removeWhitespace: true, asciiOnly: true } },
    comments: false,
  },
});
writeFileSync(join(import.meta.dirname, 'dist/package.json'), '{ "type": "commonjs" }\n');
