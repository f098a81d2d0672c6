import { setDefaultCACertificates } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { TokenBudget } from '../../src/budget/budget.ts';
import { sharedTokens } from '../../src/budget/redis-tokens.ts';
import { PREFIX } from '../../src/queue/client.ts';
import { LocalRedisCluster } from '../sandbox/redis-cluster.ts';
import { answer, connect, EDGE, keepOrdering, scaleSet, startLeader, startWorker, write } from './fleet.ts';

test('orders, answers and the budget work on three shards, through a move of their slot and a restart', async () => {
  const cluster = await LocalRedisCluster.start();
  onTestFinished(() => cluster.stop());
  setDefaultCACertificates([cluster.certificate]);
  const home = await cluster.homeOf(PREFIX);
  const [entry, next] = [(home + 1) % 3, (home + 2) % 3];
  const url = cluster.urlOf(entry);
  const budget = new TokenBudget(sharedTokens(await connect(url)), { azureCloud: 'public', armShare: 0.5 });
  const take = () =>
    budget.take({ operation: 'scaleSet.put', resource: scaleSet(1) }, { urgent: false, deferrable: true });
  const outcome = () => take().then(() => 'granted', String);
  const leader = await startLeader(url);
  let runs = 0;
  const worker = await startWorker(url, ({ order }) => (runs++ % 2 === 0 ? { retryInMs: 10 } : answer(order)));

  await leader.publisher.publish([write(EDGE, 1, 'urgent')]);
  await expect.poll(() => leader.sequences(EDGE)).toEqual([1]);
  for (let writes = 0; writes < 6; writes++) await take();
  expect(await outcome()).toContain('used up');
  expect([leader.lines, worker.lines, await cluster.keysOn(entry)]).toEqual([[], [], []]);

  await cluster.moveSlot(PREFIX, home, next, () => leader.publisher.publish([write(EDGE, 2)]).catch(() => {}));
  await keepOrdering(leader, 3);
  await expect.poll(outcome).toContain('used up');
  expect(await cluster.keysOn(home)).toEqual([]);

  await cluster.restart(next);
  await keepOrdering(leader, 4);
  await expect.poll(outcome).toBe('granted');
});
