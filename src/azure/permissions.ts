/** The caller's own rights on a resource group or a resource. */
import type { RequestOptions } from '../budget/budget.ts';
import type { Grant, State } from '../types/observation.ts';
import type { Arm } from './arm.ts';
import { malformed } from './failure.ts';

function isActionList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((action) => typeof action === 'string');
}

function grantOf(target: string, json: unknown): Grant {
  const { actions, notActions, dataActions } = (json ?? {}) as Record<string, unknown>;
  // A role may have data actions alone.
  const grant = { actions: actions ?? (isActionList(dataActions) ? [] : undefined), notActions: notActions ?? [] };
  if (isActionList(grant.actions) && isActionList(grant.notActions)) return grant as Grant;
  // If this role were ignored, its rights would be reported as missing.
  throw malformed(target, 'The answer is not a list of permissions.');
}

export async function readPermissions(arm: Arm, target: string, options: RequestOptions): Promise<State> {
  const call = { operation: 'permissions.list', resource: target } as const;
  const grants = await arm.listValues(call, options, (json) => grantOf(target, json));
  return grants ? { kind: 'permissions', grants } : { kind: 'missing' };
}
