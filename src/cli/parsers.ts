/** Reads the values of flags. A refusal says what to give instead. */
import { InvalidArgumentError } from 'commander';
import { OLDEST_COMPUTE_API_VERSION } from '../azure/api-versions.ts';
import type { ListenAddress } from '../telemetry/http.ts';

const SECONDS_IN = { '': 1, s: 1, m: 60, h: 3600 } as const;

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

function numberIn(text: string, least: number, most: number): number | undefined {
  return /^\d*\.?\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined;
}

/** Undefined unless each item fits the pattern. */
function listOf(text: string, pattern: RegExp): string[] | undefined {
  const items = text.split(',').flatMap((item) => item.trim() || []);
  return items.every((item) => pattern.test(item)) ? items : undefined;
}

export const count = (text: string): number =>
  /^\d+$/.test(text) ? Number(text) : refuse('Give a whole number, 0 or more.');

export const period = (text: string): number =>
  numberIn(text, 1, 86_400) ?? refuse('Give a number of seconds from 1 to 86400.');

export const share = (text: string): number =>
  numberIn(text, 0.01, 1) ?? refuse('Give a share from 0.01 to 1, such as 0.5.');

export const names = (text: string): string[] =>
  listOf(text, /^\w[\w.-]*$/) ?? refuse('Give the names of load balancers, not their ids, separated by commas.');

/** In seconds. */
export function duration(text: string): number {
  if (!/^(\d+[hms])+$|^\d+$/.test(text)) refuse('Give a duration such as 90s, 5m or 1m30s.');
  const parts = [...text.matchAll(/(\d+)([hms]?)/g)];
  return parts.reduce((sum, [, many, unit]) => sum + Number(many) * SECONDS_IN[unit as keyof typeof SECONDS_IN], 0);
}

export function apiVersion(text: string): string {
  const isDate = /^20\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(-preview)?$/.test(text);
  return isDate ? text : refuse('Give an API version as a date, such as 2024-07-01.');
}

export function computeApiVersion(text: string): string {
  const advice = `Give ${OLDEST_COMPUTE_API_VERSION} or later: earlier versions have no etags, which every write needs.`;
  return apiVersion(text) >= OLDEST_COMPUTE_API_VERSION ? text : refuse(advice);
}

export function namespace(text: string): string {
  const isName = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(text);
  return isName ? text : refuse('Give the name of a namespace: lower-case letters, digits and hyphens.');
}

export function prefixes(text: string): string[] {
  const all = listOf(text, /^\/subscriptions(\/[^/\s*]+)+\/?$/i);
  const advice =
    'Give id prefixes such as /subscriptions/<id>/resourceGroups/<group>, separated by commas, or leave it unset to allow all.';
  // An empty Helm value must not lift the limit.
  return all?.length ? all : refuse(advice);
}

export function address(text: string): ListenAddress {
  const [, host = '', port] = /^(\[[\da-f:]+\]|[\w.-]*):(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) refuse('Give it as :8080 or 127.0.0.1:8080.');
  return { host: host.replaceAll(/[[\]]/g, '') || undefined, port: Number(port) };
}
