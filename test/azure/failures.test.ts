import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { isGone, operationError, responseError, throttleOf } from '../../src/azure/failure.ts';
import { Deferred, memoryBudget } from '../../src/budget/budget.ts';
import { scaleSetListOf } from '../../src/types/ids.ts';
import { connectToSimulator } from './connection.ts';
import { damaged } from './damage.ts';
import { add, inPool, openWorksite } from '../worker/worksite.ts';

const RESOURCE = '/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/loadBalancers/edge';
const answer = (status, error) => ({ status, headers: {}, body: { error } });
const coded = (code, ...details) => ({
  code,
  message: `${code} happened.`,
  details: details.map((each) => coded(each)),
});

describe("Network's 429", () => {
  it.each(['RetryableErrorDueToTooManyCalls', 'RetryableErrorDueTooHighReadDataSize'] as const)(
    'with %s closes the quota for every job',
    async (detail) => {
      const { simulator, connect } = await connectToSimulator();
      const azure = connect({}, memoryBudget({ azureCloud: 'public', armShare: 0.5 }));
      const [edge, other] = ['edge', 'other'].map((name) => simulator.addLoadBalancer({ name }).id);
      simulator.inject({ times: 1, fault: { kind: 'throttle', layer: 'Network', detail, retryAfterSeconds: 60 } });
      await expect(azure.read(edge!)).rejects.toMatchObject({ failure: { kind: 'throttled', code: detail } });
      await expect(azure.read(other!, { urgent: false, deferrable: true })).rejects.toBeInstanceOf(Deferred);
      expect(simulator.count()).toBe(1);
    },
  );

  it.each([
    [['RetryableErrorDueToAnotherOperation'], 'busy'],
    [['ReferencedResourceNotProvisioned', 'RetryableErrorDueToTooManyCalls'], 'throttled'],
  ])('with the details %j is %s', (details, kind) => {
    expect(responseError(RESOURCE, answer(429, coded('RetryableError', ...details))).failure.kind).toBe(kind);
  });
});

describe('a failed operation', () => {
  it.each([
    [coded('NetworkingInternalOperationError'), 'unavailable'],
    [coded('NetworkingInternalOperationError', 'Unknown'), 'unavailable'],
    [coded('Conflict'), 'busy'],
    [coded('TooManyRequests'), 'throttled'],
    [coded('OperationNotAllowed', 'TooManyRequests'), 'throttled'],
    [coded('InternalServerError'), 'unavailable'],
    [coded('VMExtensionProvisioningError'), 'rejected'],
  ])('with %j is %s', (error, kind) => {
    expect(operationError(RESOURCE, 'Failed', answer(200, error)).failure.kind).toBe(kind);
  });
});

describe('a 403', () => {
  it.each([
    [coded('RequestDisallowedByPolicy'), 'rejected'],
    [coded('InvalidTemplateDeployment', 'RequestDisallowedByPolicy'), 'rejected'],
    [coded('LinkedAuthorizationFailed'), 'forbidden'],
  ])('with %j is %s', (error, kind) => {
    expect(responseError(RESOURCE, answer(403, error)).failure.kind).toBe(kind);
  });
});

describe('an error that lacks any one field', () => {
  const detail = { code: 'TooManyRequests', target: 'Policy', message: '{"operationGroup":"Policy"}' };
  const full = { status: 'Failed', error: { code: 'OperationNotAllowed', message: 'Slow down.', details: [detail] } };

  it.each([400, 404, 409, 429, 500])('is still a failure with a code and a message, under the status %i', (status) => {
    for (const { path, json: body } of [...damaged(full), { path: 'all', json: null }, { path: 'text', json: 'No.' }]) {
      const response = { status, headers: {}, body };
      for (const { failure } of [responseError(RESOURCE, response), operationError(RESOURCE, 'Failed', response)]) {
        expect(failure, path).toMatchObject({
          code: expect.stringMatching(/^\w+$/),
          message: expect.stringMatching(/\w/),
        });
        if (path === 'error.code') expect(failure.message).toBe('Slow down.');
      }
      expect(isGone(response), path).toBe(false);
      expect(throttleOf(response).policy ?? '', path).toBeTypeOf('string');
    }
  });
});

describe('an API version', () => {
  it("is the pinned SDK's for Compute in the public cloud, and otherwise one from 2024, unless another is given", async () => {
    const apiVersions = { Network: ['2024-05-01'], Compute: ['2024-07-01'] };
    const { simulator, azure, connect } = await connectToSimulator({ apiVersions });
    const targets = [
      simulator.addLoadBalancer({ name: 'edge' }).id,
      simulator.addScaleSet({ name: 'set', capacity: 1 }).id,
    ];
    const kinds = (client) => Promise.all(targets.map(async (target) => (await client.read(target)).kind));
    for (const cloud of ['usgovernment', 'china'] as const) {
      expect(await kinds(connect({ azureCloud: cloud }))).toEqual(['loadBalancer', 'scaleSet']);
    }
    const sdk = new URL('api/virtualMachineScaleSets/operations.js', import.meta.resolve('@azure/arm-compute'));
    const pinned = /apiVersion: "([\d-]+)"/.exec(readFileSync(sdk, 'utf8'))![1]!;
    for (const Compute of [[pinned], undefined]) {
      simulator.configure({ apiVersions: { ...apiVersions, Compute } });
      expect(await kinds(azure)).toEqual(['loadBalancer', 'scaleSet']);
    }
    simulator.configure({ apiVersions: { Network: ['2023-11-01'], Compute: ['2023-09-01'] } });
    const older = connect({ networkApiVersion: '2023-11-01', computeApiVersion: '2023-09-01' });
    expect(await kinds(older)).toEqual(['loadBalancer', 'scaleSet']);
  });

  it('shows the newer settings of a NIC, so that a write keeps them', async () => {
    const { simulator, carryOut } = await openWorksite();
    const web = simulator.addLoadBalancer({ name: 'edge', pools: { web: {} } }).pool('web');
    const set = simulator.addScaleSet({ name: 'set', capacity: 1, ipConfigurations: 2, prefixLength: 28 });
    await carryOut(set, inPool(web, [add(set), add(set.machines[0]!)]));
    expect(simulator.writes.map(({ body }) => JSON.stringify(body).includes('PrefixLength":28'))).toEqual([true, true]);
  });

  it.each(['NoRegisteredProviderFound', 'InvalidResourceType', 'InvalidApiVersionParameter'] as const)(
    'that the cloud refuses with %s names the flag, and a version that it has',
    async (apiVersionRefusal) => {
      // Azure lists the oldest first, and a message is cut off long before the end.
      const old = Array.from({ length: 80 }, (_, n) => `${1940 + n}-01-01`);
      const apiVersions = { Network: [...old, '2023-11-01', '2023-12-01-preview'], Compute: ['2023-09-01'] };
      const { simulator, azure } = await connectToSimulator({ apiVersions, unverified: { apiVersionRefusal } });
      const refusal = (words) => ({ failure: { kind: 'rejected', message: expect.stringMatching(words) } });
      await expect(azure.read(simulator.addLoadBalancer({ name: 'edge' }).id)).rejects.toMatchObject(
        refusal(/^[^']*--network-api-version[^']*2023-11-01/),
      );
      await expect(
        azure.read(scaleSetListOf(simulator.addScaleSet({ name: 'set', capacity: 1 }).id)),
      ).rejects.toMatchObject(refusal(/^[^']*--compute-api-version[^']*2023-09-01/));
    },
  );
});
