// Today's product, as real processes, on the cluster that a release left behind. The tests follow one another.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { NAMESPACE, Sandbox } from '../sandbox/sandbox.ts';
import { jsonFacts, metricFacts } from './facts.ts';
import { fixture, missing, RELEASES } from './releases.ts';
import { repeat, restore } from './restore.ts';

/** Messages are for people, and may change. */
function gistOf({ conditions, membersSummary, pools, nodes }: any) {
  const { status, reason } = conditions.find(({ type }) => type === 'Ready');
  return { status, reason, membersSummary, pools, nodes: nodes.map(({ name, reason }) => ({ name, reason })) };
}

/**
 * Release 83030bf marked some members only so that the release before it would stop. Those marks need not last. Both
 * releases also put `byTags` on a tagged set whose Nodes are all selected, which is corrected.
 */
function withoutMarks({ pool, entries }) {
  const marks = ['despiteLabel', 'withoutProviderID', 'byTags'];
  return JSON.parse(JSON.stringify({ pool, entries }, (key, value) => (marks.includes(key) ? undefined : value)));
}

/** The runs whose result a correction in CHANGELOG.md has changed, and what they no longer print. */
const CORRECTED: Readonly<Record<string, { exit: number; gone: RegExp }>> = {
  // A suspended binding now opens a gate, which was only previewed.
  '8a37897: plan with nothing but previews': { exit: 2, gone: /^\.preview\.gates|^\.result/ },
  // A dropped pool no longer waits for removals in the listed pool, and its own removals are paced.
  ...Object.fromEntries(
    RELEASES.map((release) => [
      `${release}: plan with changes`,
      { exit: 2, gone: /^\.members.* is "(drain|Applying)"/ },
    ]),
  ),
};

describe.each(RELEASES)('after an upgrade from release %s', (release) => {
  const bindings = fixture(release, 'cluster/bindings.yaml').items;
  const { nodes, ledgers, lease } = fixture(release, 'cluster/objects.yaml');
  const runs: any[] = fixture(release, 'offered/runs.yaml');
  let sandbox: Sandbox;
  let local: <T>(recorded: T) => T;

  beforeAll(async () => {
    sandbox = await Sandbox.start({ resyncSeconds: 1 });
    local = await restore(sandbox, release);
  });
  afterAll(() => sandbox?.stop());

  test('the API server keeps every binding whole', async () => {
    expect(await sandbox.bindings()).toMatchObject(local(bindings));
  });

  async function exitsAndPrints(run) {
    const { code, stdout, stderr } = await repeat(sandbox, release, run);
    const corrected = CORRECTED[`${release}: ${run.about}`];
    expect(code, stderr).toBe(corrected?.exit ?? run.exit);
    const prints = run.prints?.filter((fact: string) => !corrected?.gone.test(fact));
    if (prints) expect(missing(prints, jsonFacts(JSON.parse(stdout)))).toEqual([]);
    for (const [name, spec] of Object.entries(run.leaves ?? {})) {
      expect(await sandbox.binding(name)).toMatchObject({ spec });
    }
  }

  test.concurrent.each(runs.filter(({ withOperator }) => !withOperator))(
    '$about exits and prints as it did',
    exitsAndPrints,
  );

  describe('the operator', () => {
    let stored: Awaited<ReturnType<Sandbox['ledgers']>>;

    beforeAll(async () => {
      stored = await sandbox.ledgers();
      await sandbox.startOperator();
      await sandbox.resyncs(2);
    });

    test('takes the same Lease, so it never leads beside the release', async () => {
      const { items } = await sandbox.cluster.request(
        'GET',
        `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`,
      );
      expect(items.map(({ metadata }) => metadata.name)).toContain(lease);
    });

    test('has its metrics, with their types and labels', async () => {
      const released = fixture(release, 'offered/metrics.yaml');
      await expect
        .poll(async () => missing(released, metricFacts((await sandbox.operator.metrics()).text)))
        .toEqual([]);
    });

    test('writes nothing to Azure, and keeps the statuses, ledgers and labels', async () => {
      expect(sandbox.azure.writes).toEqual([]);
      await expect
        .poll(async () => (await sandbox.bindings()).map(({ status }) => gistOf(status)))
        .toMatchObject(bindings.map(({ status }) => gistOf(status)));
      expect(stored.map(({ configMap }) => configMap)).toEqual(ledgers.map(({ metadata }) => metadata.name));
      expect(await sandbox.ledgers()).toMatchObject(stored.map(withoutMarks));
      expect([stored, await sandbox.ledgers()].map((all) => JSON.stringify(all).includes('byTags'))).toEqual([
        true,
        false,
      ]);
      for (const { name, labels, annotations = {} } of local(nodes).map(({ metadata }) => metadata)) {
        const { metadata } = await sandbox.node(name);
        expect({ annotations: {}, ...metadata }).toMatchObject({ name, labels, annotations });
      }
    });

    test.each(runs.filter(({ withOperator }) => withOperator))('$about exits and prints as it did', exitsAndPrints);

    test('knows its addresses by their names alone', async () => {
      const { addresses } = local(fixture(release, 'cluster/azure.yaml')).loadBalancers[0].pools.web;
      const ours = addresses.filter(({ name }) => name.startsWith('pb-'));
      expect(ours).not.toEqual([]);
      const pools = { web: { virtualNetwork: true, addresses } };
      const pool = sandbox.azure.addLoadBalancer({ name: 'no-ledger', pools }).pool('web');
      await sandbox.bind('no-ledger', {
        nodeSelector: { matchLabels: { agentpool: 'none' } },
        backendPools: [{ id: pool, membership: 'IP' }],
        removal: { minMembers: 0 },
      });
      await expect
        .poll(() => sandbox.azure.addresses(pool).map(({ name }) => name))
        .toEqual(addresses.filter((address) => !ours.includes(address)).map(({ name }) => name));
    });

    test('exits 0 on SIGTERM, and has done nothing unsafe', async () => {
      expect(await sandbox.operator.stop()).toMatchObject({ code: 0 });
      expect(sandbox.takeProblems()).toEqual([]);
    });
  });
});
