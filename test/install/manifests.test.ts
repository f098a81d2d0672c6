import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../../src/kube/client.ts';
import { type Permission, permissions, preflight } from '../../src/kube/preflight.ts';
import { LocalCluster } from '../sandbox/cluster.ts';
import { onFreePort } from '../sandbox/ports.ts';
import { Child, type Result, run, tempDir } from '../sandbox/process.ts';
import { named, objectsIn, read, ROOT } from './files.ts';

const NAMESPACE = 'poolbinder-system';

let cluster: LocalCluster;
let applied: Result;
let objects: any[];

beforeAll(async () => {
  cluster = await LocalCluster.start();
  applied = await cluster.kubectl(['apply', '-k', join(ROOT, 'manifests')]);
  objects = await build(join(ROOT, 'manifests'));
});
afterAll(() => cluster.stop());

async function build(folder: string): Promise<any[]> {
  return objectsIn((await cluster.kubectl(['kustomize', folder])).stdout);
}

function podOf(component: string, among = objects): any {
  return named(among, 'Deployment', `poolbinder-${component}`).spec.template;
}

function variableOf(pod: any, name: string): any {
  return pod.spec.containers[0].env.find((variable: any) => variable.name === name);
}

function dryRunPod({ metadata, spec }: any): Promise<unknown> {
  const pod = { metadata: { ...metadata, generateName: 'trial-' }, spec };
  return cluster.request('POST', `/api/v1/namespaces/${NAMESPACE}/pods?dryRun=All&fieldValidation=Strict`, pod);
}

function selects({ matchLabels = {}, matchExpressions = [] }: any, labels: Record<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }: any) => operator === 'In' && values.includes(labels[key]))
  );
}

function selectedBy(selector: object): string[] {
  return ['controller', 'worker', 'redis'].filter((each) => selects(selector, podOf(each).metadata.labels));
}

describe('kubectl apply -k manifests', () => {
  test('creates everything on a fresh cluster, with no warning', () => {
    expect(applied.stderr).toBe('');
    expect(applied.stdout.match(/ created$/gm)).toHaveLength(objects.length);
  });

  test('puts nothing in kube-system, where AKS Automatic would refuse it', () => {
    expect(objects.filter(({ metadata }) => metadata.namespace === 'kube-system')).toEqual([]);
  });

  test.each(['controller', 'worker', 'redis'])('the %s pod passes the restricted level', async (component) => {
    const pod = podOf(component);
    await dryRunPod(pod);
    expect(pod.spec.containers).toMatchObject([
      {
        livenessProbe: {},
        readinessProbe: {},
        resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
        securityContext: { readOnlyRootFilesystem: true },
      },
    ]);
  });

  test('the namespace refuses a pod that is not restricted', async () => {
    const pod = podOf('worker');
    await expect(dryRunPod({ ...pod, spec: { ...pod.spec, securityContext: {} } })).rejects.toThrow(
      /violates PodSecurity \\"restricted/,
    );
  });

  test('runs the image of this version', () => {
    const { version } = JSON.parse(read('package.json'));
    const images = ['controller', 'worker'].map((each) => podOf(each).spec.containers[0].image);
    expect(images).toEqual([`poolbinder:${version}`, `poolbinder:${version}`]);
  });

  test('one build argument names the base image of every stage', () => {
    const [first, ...stages] = read('Dockerfile').match(/^(ARG|FROM) \S+/gm)!;
    expect(first).toMatch(/^ARG BASE_IMAGE=node:/);
    expect(new Set(stages)).toEqual(new Set(['FROM ${BASE_IMAGE}']));
  });

  test.each(['controller', 'worker'])('a drain may take one %s at a time', (component) => {
    const { spec } = named(objects, 'PodDisruptionBudget', `poolbinder-${component}`);
    expect([spec.maxUnavailable, selectedBy(spec.selector)]).toEqual([1, [component]]);
    expect(named(objects, 'Deployment', `poolbinder-${component}`).spec.replicas).toBeGreaterThan(1);
  });

  test('neither Argo CD nor Flux prunes the CRD or the ledgers', () => {
    const kept = objects.filter(({ kind }) => ['CustomResourceDefinition', 'Namespace'].includes(kind));
    const annotations = {
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    };
    expect(kept).toMatchObject([{ metadata: { annotations } }, { metadata: { annotations } }]);
  });
});

describe('rights', () => {
  function spelledOut({ namespace = '*', group, resource, resourceNames = ['*'], verbs }: Permission): string[] {
    return resourceNames.flatMap((name) => verbs.map((verb) => `${verb} ${group}/${resource} ${namespace}/${name}`));
  }

  function grantedTo(account: string): string[] {
    const bindings = objects.filter(({ subjects = [] }) => subjects.some(({ name }: any) => name === account));
    return bindings.flatMap(({ roleRef, metadata: { namespace } }) => {
      const neighbours = objects.filter(({ metadata }) => metadata.namespace === namespace);
      return named(neighbours, roleRef.kind, roleRef.name).rules.flatMap(({ apiGroups, resources, ...rule }: any) =>
        apiGroups.flatMap((group: string) =>
          resources.flatMap((resource: string) => spelledOut({ ...rule, namespace, group, resource })),
        ),
      );
    });
  }

  test('the controller has exactly those that it checks at start', async () => {
    const account = podOf('controller').spec.serviceAccountName;
    // What it needs in kube-system comes from the ClusterRole.
    const needed = permissions(NAMESPACE).map((right) =>
      right.namespace === 'kube-system' ? { ...right, namespace: undefined } : right,
    );
    expect(grantedTo(account).toSorted()).toEqual(needed.flatMap(spelledOut).toSorted());
    const client = new KubeClient({ KUBECONFIG: await cluster.kubeconfigFor(NAMESPACE, account) });
    await vi.waitFor(() => preflight(client, NAMESPACE), 60_000);
  });

  test("the controller lists AKS's Lease, and no other in kube-system", async () => {
    const client = new KubeClient({
      KUBECONFIG: await cluster.kubeconfigFor(NAMESPACE, 'poolbinder-controller'),
    });
    const leases = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';
    await vi.waitFor(() => client.get(`${leases}?fieldSelector=metadata.name=aks-managed-resource-locker`), 60_000);
    await expect(client.get(leases)).rejects.toMatchObject({ status: 403 });
  });

  test('only workers have an Azure identity, and only controllers a Kubernetes token', () => {
    expect(selectedBy({ matchLabels: { 'azure.workload.identity/use': 'true' } })).toEqual(['worker']);
    expect(podOf('worker').spec.automountServiceAccountToken).toBe(false);
    expect(podOf('redis').spec.automountServiceAccountToken).toBe(false);
    expect(grantedTo(podOf('worker').spec.serviceAccountName)).toEqual([]);
  });

  test('workers read no ConfigMap, since the controller could write it', () => {
    expect(JSON.stringify(podOf('worker'))).not.toMatch(/configMap/i);
  });

  test("the cluster's view role collects read access to bindings", async () => {
    const view = await cluster.request('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/view');
    const [selector] = view.aggregationRule.clusterRoleSelectors;
    const collected = objects.filter(({ metadata }) => selects(selector, metadata.labels));
    expect(collected).toMatchObject([
      { kind: 'ClusterRole', rules: [{ apiGroups: ['poolbinder.dev'], verbs: ['get', 'list', 'watch'] }] },
    ]);
  });
});

describe('Redis', () => {
  function start(password: string, port: number): Child {
    const [{ command, args, env }] = podOf('redis').spec.containers;
    const onLoopback = ['--bind', '127.0.0.1', '--port', `${port}`];
    const options = { env: { [env[0].name]: password }, cwd: tempDir('redis') };
    return new Child(command[0], [...command.slice(1), ...args, ...onLoopback], options);
  }

  test('every pod takes the password from one Secret, which is not in Git', () => {
    const valueFrom = { secretKeyRef: { name: 'poolbinder-redis', key: 'password' } };
    expect([
      variableOf(podOf('controller'), 'POOLBINDER_REDIS_PASSWORD'),
      variableOf(podOf('worker'), 'POOLBINDER_REDIS_PASSWORD'),
      variableOf(podOf('redis'), 'REDISCLI_AUTH'),
    ]).toMatchObject([{ valueFrom }, { valueFrom }, { valueFrom }]);
    expect(objects.map(({ kind }) => kind)).not.toContain('Secret');
  });

  test("the pod's command starts a server that wants the password and saves nothing", async () => {
    const password = `a "b' $c \\d`;
    const port = await onFreePort(async (free) => {
      const server = start(password, free);
      onTestFinished(() => server.signal('SIGKILL'));
      await server.waitForOutput('Ready to accept connections');
      return free;
    });
    const ask = (args: string[], REDISCLI_AUTH?: string) =>
      run('redis-cli', ['-p', `${port}`, ...args], { env: { REDISCLI_AUTH }, allowFailure: true });
    const probe = podOf('redis').spec.containers[0].readinessProbe.exec.command.slice(1);

    expect(await ask(probe, password)).toMatchObject({ code: 0, stdout: 'PONG\n' });
    expect(await ask(probe)).toMatchObject({ code: 1, stderr: expect.stringContaining('NOAUTH') });
    expect((await ask(['config', 'get', 'save'], password)).stdout).toBe('save\n\n');
  });

  test('it does not start with an empty password', async () => {
    const server = start('', 0);
    expect((await server.exited).code).not.toBe(0);
    expect(server.stderr).toContain('the password in the Secret poolbinder-redis is empty');
  });

  test('the NetworkPolicies let in controllers and workers of its namespace, and nobody else', () => {
    const policies = objects.filter(
      ({ kind, spec }) => kind === 'NetworkPolicy' && selectedBy(spec.podSelector).includes('redis'),
    );
    expect(policies.flatMap(({ spec }) => spec.ingress)).toEqual([
      { from: [{ podSelector: expect.anything() }], ports: [{ port: 6379 }] },
    ]);
    expect(selectedBy(policies[0].spec.ingress[0].from[0].podSelector)).toEqual(['controller', 'worker']);
    expect(selectedBy({ matchLabels: named(objects, 'Service', 'poolbinder-redis').spec.selector })).toEqual(['redis']);
  });
});

describe('overlays', () => {
  /** What the overlay builds, once the API server has accepted it on top of the installation. */
  async function accepted(folder: string): Promise<any[]> {
    const { stdout: input } = await cluster.kubectl(['kustomize', folder]);
    const { stderr } = await cluster.kubectl(['apply', '--dry-run=server', '-f', '-'], { input });
    expect(stderr).toBe('');
    return objectsIn(input);
  }

  function overlayWith(component: string): string {
    const folder = tempDir('overlay');
    const manifests = relative(folder, join(ROOT, 'manifests'));
    const overlay = { resources: [manifests], components: [join(manifests, 'components', component)] };
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(overlay));
    return folder;
  }

  test('the example sets the image and the identity', async () => {
    const built = await accepted(join(ROOT, 'examples/gitops/operator'));
    expect(podOf('worker', built).spec.containers[0].image).toMatch(/^<registry>\/poolbinder:/);
    expect(named(built, 'ServiceAccount', 'poolbinder-worker').metadata.annotations).toEqual({
      'azure.workload.identity/client-id': '<client id>',
    });
    for (const component of ['controller', 'worker']) {
      expect(variableOf(podOf(component, built), 'POOLBINDER_ALLOWED_POOLS').value).toMatch(/^\/subscriptions\//);
    }
  });

  test('outside-redis drops the server, and takes the URL from the Secret', async () => {
    const built = await accepted(overlayWith('outside-redis'));
    expect(built.filter(({ metadata }) => metadata.name === 'poolbinder-redis')).toEqual([]);
    for (const component of ['controller', 'worker']) {
      expect(variableOf(podOf(component, built), 'POOLBINDER_REDIS_URL')).toEqual({
        name: 'POOLBINDER_REDIS_URL',
        valueFrom: { secretKeyRef: { name: 'poolbinder-redis', key: 'url' } },
      });
    }
    expect(named(built, 'NetworkPolicy', 'poolbinder').spec.egress[0].ports).toEqual(
      expect.arrayContaining([{ port: 6380 }, { port: 10000 }, { port: 8500, endPort: 8599 }]),
    );
  });

  test('system-node-pool pins every pod, Redis included', async () => {
    const built = await accepted(overlayWith('system-node-pool'));
    for (const component of ['controller', 'worker', 'redis']) {
      expect(podOf(component, built).spec).toMatchObject({
        nodeSelector: { 'kubernetes.io/os': 'linux', 'kubernetes.azure.com/mode': 'system' },
        tolerations: [...(podOf(component).spec.tolerations ?? []), { key: 'CriticalAddonsOnly', operator: 'Exists' }],
      });
    }
  });

  test('openshift leaves the choice of user to the cluster, and lets pods reach its DNS', async () => {
    const built = await accepted(overlayWith('openshift'));
    for (const component of ['controller', 'worker', 'redis']) {
      const { securityContext } = podOf(component, built).spec;
      expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
    }
    const ports = named(built, 'NetworkPolicy', 'poolbinder').spec.egress.flatMap((rule: any) => rule.ports);
    expect(ports).toContainEqual({ port: 5353, protocol: 'UDP' });
  });

  test.each(['client-secret', 'managed-identity'])('%s changes how workers sign in, and only them', async (method) => {
    const built = await accepted(overlayWith(method));
    expect(variableOf(podOf('worker', built), 'POOLBINDER_AZURE_AUTH').value).toBe(method);
    expect(podOf('worker', built).metadata.labels).not.toHaveProperty(['azure.workload.identity/use']);
    expect(podOf('controller', built)).toEqual(podOf('controller'));
  });
});
