// Azure RBAC, enforced only while `allowedActions` is set.
import { forbidden } from './errors.ts';
import { keyOf, parentOf } from './ids.ts';
import type { Settings } from './options.ts';
import type { Json, PoolContent } from './resources.ts';

const JOINED =
  /\/providers\/Microsoft\.Network\/(loadBalancers\/[^/]+\/backendAddressPools|virtualNetworks\/[^/]+\/subnets|networkSecurityGroups|applicationSecurityGroups|publicIPAddresses|publicIPPrefixes)\/[^/]+$/i;

export function requireAction(settings: Settings, action: string, scope: string, code?: string): void {
  const grants = (pattern: string): boolean =>
    new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`, 'i').test(action);
  if (settings.allowedActions && !settings.allowedActions.some(grants)) throw forbidden(action, scope, code);
}

function referencedIDs(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) =>
    key === 'id' && typeof each === 'string' ? [each] : referencedIDs(each),
  );
}

function needingJoin(settings: Settings, before: readonly string[], next: readonly string[]): string[] {
  const exempt = new Set(settings.unverified.joinsNeededFor === 'additions' ? before.map(keyOf) : []);
  return [...new Set(next)].filter((id) => !exempt.has(keyOf(id)));
}

export function requireInterfaceJoins(settings: Settings, before: readonly Json[], next: readonly Json[]): void {
  if (!settings.allowedActions) return;
  for (const id of needingJoin(settings, referencedIDs(before), referencedIDs(next))) {
    const type = JOINED.exec(id)?.[1]?.replace(/\/[^/]+\//, '/');
    if (!type) continue;
    const verb = /^application/i.test(type) ? 'joinIpConfiguration' : 'join';
    requireAction(settings, `Microsoft.Network/${type}/${verb}/action`, id, 'LinkedAuthorizationFailed');
  }
}

export function requirePoolJoins(settings: Settings, before: PoolContent, next: PoolContent): void {
  if (!settings.allowedActions) return;
  for (const id of needingJoin(settings, referencedIDs(before), referencedIDs(next))) {
    if (!/\/virtualNetworks\//i.test(id)) continue;
    const network = /\/subnets\//i.test(id) ? parentOf(id) : id;
    const action = 'Microsoft.Network/virtualNetworks/joinLoadBalancer/action';
    requireAction(settings, action, network, 'LinkedAuthorizationFailed');
  }
}
