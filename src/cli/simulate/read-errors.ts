/** Describes failed reads for the CLI's user. The advice in status would not fit, since it is about the workers. */
import { namedServicesOf } from '../../api/terms.ts';
import { refusesApiVersion } from '../../azure/api-versions.ts';
import { updating } from '../../azure/failure.ts';
import type { PlanInput } from '../../plan/input.ts';
import type { Plan } from '../../plan/pass/result.ts';
import { isPreviewed } from '../../plan/plan.ts';
import { compareNames, someNames } from '../../plan/problem.ts';
import type { Failure, FailureKind } from '../../types/failure.ts';
import { canonical, kindOf, shortName } from '../../types/ids.ts';
import { ipPoolsOf, type Simulation, writesAnything } from './simulate.ts';

export interface BindingNote {
  /** Absent when it concerns no one binding. */
  readonly binding?: string;
  readonly reason: string;
  readonly message: string;
}

const ADVICE: Readonly<Record<FailureKind, string>> = {
  forbidden: 'Check --azure-auth, and that this identity has read rights there.',
  rejected: 'Check the id.',
  throttled: 'Try again once the quota allows.',
  busy: 'Try again once that operation has ended.',
  unavailable: 'Check the route to Azure, and try again.',
  unverified: 'Try again.',
};

/** What makes the simulation incomplete. */
export function readErrors(simulation: Simulation): BindingNote[] {
  const { actual, preview } = simulation;
  const { cluster } = actual.first.input;
  const needed = neededTargets(simulation);
  const errors = failedReads(simulation, (target) => needed.has(target));
  for (const { id, state } of ipPoolsOf(actual.first.plan)) {
    if (typeof state !== 'object' || !state.updating) continue;
    errors.push({ reason: 'ReadFailed', message: describeFailure(`the pool ${shortName(id)}`, updating(id).failure) });
  }
  for (const name of new Set(cluster.bindings.flatMap(namedServicesOf))) {
    const service = cluster.services.get(name);
    if (service?.kind !== 'unreadable') continue;
    errors.push({ reason: 'ReadFailed', message: `Cannot read the Service ${name}: ${service.message}` });
  }
  if (cluster.uninstalling) {
    errors.push({ reason: 'Uninstalling', message: 'poolbinder is being uninstalled, and changes nothing.' });
  }
  if ([actual, preview].some((steps) => steps && writesAnything(steps.last.plan))) {
    const message = `There is more to write after ${actual.steps.length} steps. Look for bindings whose labels undo each other.`;
    errors.push({ reason: 'Unsettled', message });
  }
  return errors.length > 0 ? errors : notVerified(actual.last.plan);
}

/** A binding that is `NotVerified` for any other cause is an error too, or it would look like "no changes". */
function notVerified({ reports }: Plan): BindingNote[] {
  return [...reports]
    .filter(([, { binding }]) => !isPreviewed(binding))
    .flatMap(([binding, { problems }]) =>
      problems.flatMap(({ reason, message }) => (reason === 'NotVerified' ? [{ binding, reason, message }] : [])),
    );
}

/** What the operator may know and this command could not read, where the plan can do without it. */
export function readWarnings(simulation: Simulation, namespace: string): BindingNote[] {
  const needed = neededTargets(simulation);
  return [
    ...failedReads(simulation, (target) => !needed.has(target)),
    ...missingLedgers(simulation.actual.first.input, namespace),
  ];
}

/** The targets that the planner still asks for. After a failed read, it asks again only if it needs the answer. */
function neededTargets({ actual, preview }: Simulation): ReadonlySet<string> {
  return new Set([...actual.steps, ...(preview?.steps ?? [])].flatMap(({ plan }) => [...plan.reads.keys()]));
}

export function failedReads({ known }: Pick<Simulation, 'known'>, counts: (target: string) => boolean): BindingNote[] {
  const failed = [...known]
    .flatMap(([target, { failure }]) => (failure && counts(target) ? [{ target, failure }] : []))
    .toSorted((a, b) => compareNames(a.target, b.target));
  // A refused sign-in fails every read in the same way, so equal failures share one message.
  const alike = Map.groupBy(failed, ({ failure }) => `${failure.code} ${failure.message}`);
  return [...alike.values()].flatMap((group) => {
    const what = someNames(group.map(({ target }) => describeTarget(target)));
    return group.slice(0, 1).map(({ failure }) => ({ reason: 'ReadFailed', message: describeFailure(what, failure) }));
  });
}

function describeTarget(target: string): string {
  const nouns = {
    loadBalancer: 'the load balancer',
    scaleSet: 'the scale set',
    virtualMachine: 'the VM',
    scaleSetList: 'the scale sets of',
    virtualMachineList: 'the VMs of',
    publicIP: 'the public IP address',
    healthQuery: 'the probes of',
    permissions: 'the rights on',
  };
  return `${nouns[kindOf(target)]} ${shortName(target)}`;
}

function describeFailure(what: string, { kind, code, message, requestID }: Failure): string {
  const request = requestID === undefined ? '' : ` (request ${requestID})`;
  const said = `Cannot read ${what}. ${code}${request}: ${message.trimEnd().replace(/\.?$/, '.')}`;
  return refusesApiVersion({ code, message }) ? said : `${said} ${ADVICE[kind]}`;
}

/** Warns of a wrong `--namespace`, which has no ledgers and so would silently show too few removals. */
function missingLedgers({ cluster, ledgers, unreadableLedgers }: PlanInput, namespace: string): BindingNote[] {
  const pools = cluster.bindings
    .filter((binding) => binding.spec.mode === 'Manage' && !isPreviewed(binding))
    .flatMap(({ status }) => status?.pools ?? [])
    .filter(({ id, members }) => members > 0 && !ledgers.has(canonical(id)) && !unreadableLedgers.has(canonical(id)));
  if (pools.length === 0) return [];
  const names = someNames([...new Set(pools.map(({ id }) => shortName(id)))]);
  const message = `The namespace ${namespace} has no ledger for ${names}, so removals may be missing here. Set --namespace to the operator's.`;
  return [{ reason: 'LedgerNotFound', message }];
}
