/** Checks the installation: the CRD, the leader by its Lease, and Redis and the workers by the leader's report. */
import { CRD_NAME } from '../../api/binding.ts';
import { LEASE_NAME } from '../../kube/preflight.ts';
import { REPORT_NAME } from '../../kube/report-store.ts';
import { counted, someNames } from '../../plan/problem.ts';
import { VERSION } from '../../telemetry/version.ts';
import { type Report, REPORT_INTERVAL_MS, type WorkerInfo } from '../../types/report.ts';
import { Refused, type Snapshot } from './read.ts';
import { type Check, fail, inProgress, pass, type CheckOutcome, warn } from './result.ts';

const STALE_MS = 3 * REPORT_INTERVAL_MS;
export const NOT_INSTALLED = fail(`${CRD_NAME} is not installed.`, 'Install poolbinder, or check the context.');

export function checkCRD(crd: Snapshot['crd']): CheckOutcome {
  if (crd instanceof Refused) return crd.result;
  if (!crd) return NOT_INSTALLED;
  if (crd.terminating) return fail(`${CRD_NAME} is being deleted.`, 'Let that finish, and install it again.');
  if (crd.missingFields.length === 0) return pass(`Installed, with every field of ${VERSION}.`);
  return fail(
    `It is older than this command, and lacks ${someNames(crd.missingFields)}.`,
    `Apply the CRD of ${VERSION}, or use the command of the installed release.`,
  );
}

/** `report` is absent unless it can be trusted. */
export function checkOperator(snapshot: Snapshot, namespace: string): { checks: Check[]; report?: Report } {
  const found = currentReport(snapshot, namespace);
  const leader = { check: 'leader', ...checkLeader(snapshot, 'leader' in found ? found : undefined, namespace) };
  if (!('leader' in found)) return { checks: [leader, { check: 'report', ...found }] };
  const checks = [
    leader,
    { check: 'report', ...pass(`Published at ${found.time}.`) },
    { check: 'versions', ...checkVersions(found) },
    { check: 'redis', ...(found.redisProblem ? inProgress(fail(found.redisProblem)) : pass('The leader reaches it.')) },
    { check: 'workers', ...checkWorkers(found, namespace) },
    ...(found.workers?.length ? [{ check: 'sign-in', ...checkSignIn(found.workers) }] : []),
  ];
  return { checks, report: found };
}

function checkLeader({ operator }: Snapshot, report: Report | undefined, namespace: string): CheckOutcome {
  if ('message' in operator) return inProgress(fail(operator.message));
  if (report?.problem) return inProgress(fail(`${report.leader} leads, but cannot plan: ${report.problem}`));
  if (operator.state === 'running') return pass(`${operator.holder} leads.`);
  return new Refused(`get leases named ${LEASE_NAME} in ${namespace}`).result;
}

function currentReport({ operator, report }: Snapshot, namespace: string): Report | CheckOutcome {
  if (report instanceof Refused) return report.result;
  const unusable = (message: string): CheckOutcome => {
    const fix = 'message' in operator ? 'Start the controller.' : "See the controller's log.";
    return inProgress(fail(`${message}, so Redis, the workers and the pools are not checked.`, fix));
  };
  if (!report) return unusable(`There is no report in the ConfigMap ${namespace}/${REPORT_NAME}`);
  // Our clock may differ from the leader's, so judge the report's age by the leader's last renewal.
  const now = operator.state === 'running' ? operator.renewedAt : Date.now();
  const isOfLeader = operator.state === 'running' ? operator.holder === report.leader : operator.state === 'unknown';
  if (!isOfLeader) return unusable(`The report of ${report.time} is from an earlier leader`);
  return now - Date.parse(report.time) < STALE_MS ? report : unusable(`The report of ${report.time} is stale`);
}

function checkVersions({ version, workers = [] }: Report): CheckOutcome {
  const others = [...new Set(workers.map((worker) => worker.version))].filter((other) => other !== version);
  if (others.length > 0) {
    return warn(
      `The leader is ${version}, and workers are ${someNames(others)}.`,
      'Let the rollout finish, or give both the same image.',
    );
  }
  if (version === VERSION) return pass(`The operator and this command are ${version}.`);
  return warn(`The operator is ${version}, and this command is ${VERSION}.`, 'Upgrade the older one.');
}

function checkWorkers({ workerCount }: Report, namespace: string): CheckOutcome {
  if (workerCount === undefined) return inProgress(warn('The leader does not know yet which workers are connected.'));
  if (workerCount > 0) return pass(`${counted(workerCount, 'worker')} connected.`);
  return inProgress(fail('No worker is connected.', `See "kubectl -n ${namespace} get pods", and the workers' logs.`));
}

function checkSignIn(workers: readonly WorkerInfo[]): CheckOutcome {
  const byState = Map.groupBy(workers, ({ signIn }) => signIn.state);
  const describe = (some: readonly WorkerInfo[]): string =>
    `${someNames(some.map(({ name }) => name))}: ${some[0]?.signIn.message?.replace(/\.?$/, '.')}`;
  const [refused, unreachable] = [byState.get('refused'), byState.get('unreachable')];
  if (refused) {
    return fail(
      describe(refused),
      "Check the workers' client id and tenant, and their federated credential or secret.",
    );
  }
  if (unreachable)
    return inProgress(fail(describe(unreachable), 'Check that the workers can reach Microsoft Entra ID.'));
  if (byState.has('pending')) return inProgress(warn('A worker is still signing in to Azure.'));
  return pass('Every worker is signed in to Azure.');
}
