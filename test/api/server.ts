import { CRD_NAME } from '../../src/api/binding.ts';
import { ROOT } from '../generate/files.ts';
import { LocalCluster } from '../sandbox/cluster.ts';

/** An API server that serves bindings, installed as a user would. */
export async function startWithCRD(): Promise<LocalCluster> {
  const cluster = await LocalCluster.start();
  await cluster.kubectl(['apply', '-k', `${ROOT}crds`]);
  await cluster.kubectl(['wait', '--for=condition=Established', '--timeout=120s', `crd/${CRD_NAME}`]);
  return cluster;
}
