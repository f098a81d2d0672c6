import { describe, expect, test } from 'vitest';
import { type WatchedNode } from '../../src/types/labels.ts';
import { CONTENTION_MS } from '../../src/plan/contention.ts';
import { type LabelClaim } from '../../src/plan/labels/claim.ts';
import { ShapeCache } from '../../src/plan/labels/alike.ts';
import { planLabels } from '../../src/plan/labels/labels.ts';
import { EXCLUSION_LABEL } from '../../src/api/terms.ts';
import { changes, claim, labelled, node, plan, reasons } from './label-claims.ts';

const edge = { owned: { tier: 'edge' } };
const blue = { whenMember: { egress: 'blue' } };
const nobody = { spec: { allNodes: false } };

describe('owned labels', () => {
  test('are set, and then nothing is left to do', () => {
    const first = plan([claim('web', edge)], node());
    expect([changes(first), reasons(first)]).toEqual([['web set tier - edge'], ['Applying']]);
    const second = plan([claim('web', edge)], labelled(edge.owned));
    expect([second.batches, reasons(second), [...second.owners]]).toEqual([[], [], ['web']]);
  });

  test('a new value in Git is no revert', () => {
    const planned = plan([claim('web', edge)], labelled({ tier: 'old' }));
    expect([changes(planned), planned.reverts.size]).toEqual([['web set tier old edge'], 0]);
  });

  test.each([
    ['the key is dropped', claim('web', undefined)],
    ['the node is deselected', claim('web', edge, nobody)],
    ['the binding is removed', claim('web', edge, { role: 'removing' })],
  ])('are released when %s', (_, changed) => {
    expect(changes(plan([changed], labelled(edge.owned)))).toEqual(['web release tier edge -']);
  });

  test('a node whose removal is held keeps them, and gains none', () => {
    const staying = claim('web', { owned: { tier: 'edge', extra: 'x' } }, { ...nobody, staying: () => true });
    expect(plan([staying], labelled(edge.owned)).batches).toEqual([]);
  });

  test('a paused binding neither sets, restores nor releases', () => {
    const planned = plan([claim('web', edge, { role: 'paused' })], node({}, { web: ['old', 'tier'] }));
    expect([planned.batches, [...planned.owners]]).toEqual([[], ['web']]);
  });

  test('names that every object inherits are ordinary names', () => {
    const planned = plan([claim('constructor', { owned: { toString: 'x' } })], node());
    expect(changes(planned)).toEqual(['constructor set toString - x']);
  });
});

describe('whenMember labels', () => {
  test.each([
    ['member', node(), ['web set egress - blue']],
    ['unknown', node(), []],
    ['absent', node(), []],
    ['member', labelled({ egress: 'old' }), ['web set egress old blue']],
    ['unknown', labelled({ egress: 'old' }), []],
    ['unknown', node({}, { web: ['egress'] }), []],
    ['absent', labelled({ egress: 'blue' }), ['web release egress blue -']],
  ] as const)('follow membership: %s (%#)', (membership, on, expected) => {
    expect(changes(plan([claim('web', blue, { membership: () => membership })], on))).toEqual(expected);
  });

  describe('on a node that a read shows out of the pool', () => {
    const out = claim('web', blue, { membership: () => 'out' });
    const copied = node({ upgrader: { egress: 'blue' } });

    test.each([
      ['another client', copied, ['web delete egress blue -']],
      ['nobody known', { ...copied, labelWriters: [] }, ['web delete egress blue -']],
      [
        'both',
        node({ 'poolbinder/web': { egress: 'blue' }, upgrader: { egress: 'blue' } }),
        ['web delete egress blue -'],
      ],
      ['the binding', labelled({ egress: 'blue' }), ['web release egress blue -']],
    ])('go when written by %s', (_, on, expected) => {
      expect(changes(plan([out], on))).toEqual(expected);
    });

    test.each([
      ['the node is not selected', [{ ...out, binding: claim('web', blue, nobody).binding }], copied],
      ['the binding is paused', [{ ...out, role: 'paused' as const }], copied],
      ['a pool may still have the node', [claim('web', blue, { membership: () => 'absent' })], copied],
      ['a newer binding wants the key', [out, claim('new', { owned: { egress: 'red' } })], copied],
      ['another binding may want it', [out, claim('new', blue, { membership: () => 'unknown' })], copied],
      ['a paused binding holds it', [out, claim('new', blue, { role: 'paused' })], labelled({ egress: 'blue' }, 'new')],
    ])('stay while %s', (_, claims, on) => {
      expect(changes(plan(claims, on))).toEqual([]);
    });

    test('are Contended when they come back a third time', () => {
      let planned = plan([out], copied);
      for (const on of [node(), copied, node(), copied]) planned = plan([out], on, planned.reverts);
      expect([changes(planned), planned.wakeAt]).toEqual([[], CONTENTION_MS]);
      expect(planned.problems.get('web')).toEqual([
        { reason: 'Contended', message: expect.stringContaining('by upgrader, and is now deleted only every ten') },
      ]);
    });
  });

  test('follow membership while the Node stays the same', () => {
    const on = labelled({ egress: 'blue' });
    const answers = ['member', 'out', 'unknown'] as const;
    const planned = answers.map((answer) => changes(plan([claim('web', blue, { membership: () => answer })], on)));
    expect(planned).toEqual([[], ['web release egress blue -'], []]);
  });

  test('survive the write of another key while membership is unknown', () => {
    const both = claim('web', { ...edge, ...blue }, { membership: () => 'unknown' });
    expect(plan([both], labelled({ egress: 'old' })).batches[0]?.writes[0]?.labels).toEqual({
      tier: 'edge',
      egress: 'old',
    });
  });
});

describe('between bindings', () => {
  test('the older wins, even against TakeOver', () => {
    const newer = claim('new', { owned: { tier: 'core' }, conflictPolicy: 'TakeOver' });
    const planned = plan([claim('web', edge), newer], labelled({ tier: 'core' }, 'new'));
    expect(changes(planned)).toEqual(['web set tier core edge']);
    expect(planned.problems.get('new')?.[0]?.message).toContain('the older binding web');
  });

  test('a paused binding keeps the keys it holds, and reserves no others', () => {
    const claims = [claim('old', { owned: { tier: 'core' } }, { role: 'paused' }), claim('web', edge)];
    expect(reasons(plan(claims, labelled({ tier: 'core' }, 'old')))).toEqual(['LabelConflict']);
    expect(changes(plan(claims, node()))).toEqual(['web set tier - edge']);
  });

  test('the record of a binding that is gone is left alone, and protects nothing', () => {
    const planned = plan([claim('web', edge)], labelled({ tier: 'core', zone: '1' }, 'gone'));
    expect([changes(planned), [...planned.owners]]).toEqual([['web set tier core edge'], []]);
  });

  const link = (name: string, reads: string, writes: string, spec = {}, role: LabelClaim['role'] = 'active') =>
    claim(
      name,
      { owned: { [writes]: 'x' } },
      { role, spec: { nodeSelector: { matchLabels: { [reads]: 'x' } }, ...spec } },
    );

  test('a chain is fine, and the binding that closes it into a cycle writes nothing', () => {
    const planned = plan([link('one', 'p', 'q'), link('two', 'q', 'r'), link('three', 'r', 'p')], node());
    expect(changes(planned)).toEqual(['one set q - x', 'two set r - x']);
    expect(planned.problems.get('three')).toEqual([
      { reason: 'BindingConflict', message: expect.stringContaining('three writes p, which one reads; one writes q') },
    ]);
  });

  test('a cycle may run through the exclusion label', () => {
    const planned = plan([link('drain', 'egress', EXCLUSION_LABEL), claim('web', blue)], node());
    expect(reasons(planned)).toEqual(['BindingConflict']);
  });

  test('a dry run closes no cycle for others', () => {
    const planned = plan([link('dry', 'p', 'q', { dryRun: true }, 'paused'), link('web', 'q', 'p')], node());
    expect(reasons(planned)).toEqual(['Applying']);
  });
});

describe('reverts', () => {
  const claims = [claim('web', edge)];
  const overwritten = node({ rival: { tier: 'core' } }, { web: ['tier'] });

  test('one counts once, however often and however long it is seen', () => {
    let planned = plan(claims, overwritten);
    for (let pass = 1; pass < 30; pass++) planned = plan(claims, { ...overwritten }, planned.reverts, pass * 60_000);
    expect(changes(planned)).toEqual(['web restore tier core edge']);
    expect([...planned.reverts.values()].map(({ reverts }) => reverts.times)).toEqual([[0]]);
  });

  test('the third backs off for ten minutes, is then retried, and is at last forgotten', () => {
    let planned = plan(claims, overwritten);
    for (const on of [labelled(edge.owned), overwritten, labelled(edge.owned), overwritten]) {
      planned = plan(claims, on, planned.reverts);
    }
    expect([planned.batches, reasons(planned), planned.wakeAt]).toEqual([[], ['Contended'], CONTENTION_MS]);
    expect(planned.notes.get('web')).toEqual([
      { name: 'a', reason: 'Contended', message: expect.stringContaining('rival') },
    ]);

    planned = plan(claims, overwritten, planned.reverts, CONTENTION_MS);
    expect(changes(planned)).toEqual(['web restore tier core edge']);
    expect(plan(claims, labelled(edge.owned), planned.reverts, 2 * CONTENTION_MS).reverts.size).toBe(0);
  });
});

describe('among 5,000 nodes and 100 bindings', () => {
  const claims = Array.from({ length: 100 }, (_, n) => claim(`b${n}`, { owned: { [`key${n}`]: 'x' } }));
  const [bare, taken] = [node(), node({ kubelet: { key7: 'y' } })];
  const nodes = Array.from({ length: 5000 }, (_, n) => ({ ...(n % 1000 ? bare : taken), name: `n${n}`, uid: `${n}` }));
  const cache = new ShapeCache();
  const planOn = (on: WatchedNode[]) => planLabels({ claims, nodes: on, reverts: new Map(), now: 0 }, cache);

  test('nodes that are alike share their writes, and the order of nodes changes no status', () => {
    const { batches, problems } = planOn(nodes);
    expect(batches.map((batch) => [batch.nodes.length, batch.writes.length])).toEqual([
      [5, 99],
      [4995, 100],
    ]);
    expect(problems.get('b0')?.[0]?.message).toBe('Writing labels on 5000 nodes: n0, n1, n10 and 4997 more.');
    expect(problems.get('b7')?.[0]?.message).toContain('by kubelet on 5 nodes (n0, n1000, n2000 and 2 more)');
    expect(planOn(nodes.toReversed()).problems).toEqual(problems);
  });

  test('a node that has not changed is not read again', () => {
    let reads = 0;
    const watched = Object.defineProperty({ ...bare }, 'labels', { get: () => (reads++, {}) });
    const { batches } = planOn([watched]);
    reads = 0;
    expect([planOn([watched]).batches[0]?.writes, reads]).toEqual([batches[0]?.writes, 0]);
  });
});
