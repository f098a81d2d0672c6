import { type Kind, WEB } from './azure.ts';
import type { Terms } from './cluster.ts';
import { changesOf } from './fleet.ts';
import { Model } from './model.ts';

export const BLUE = ['blue1', 'blue2', 'blue3'];
export const GREEN = ['green1', 'green2'];

/** The scale sets `blue` and `green`, up for an hour, and no binding. */
export function unbound(kind: Kind): Model {
  const model = new Model(kind);
  model.addSet('blue', BLUE.length);
  model.addSet('green', GREEN.length);
  model.run(3600);
  return model;
}

/** The same, a second after a resync, with the binding `web`. Unless `terms` differ, it has put `blue` in `WEB`. */
export function bound(kind: Kind, terms: Terms = {}): Model {
  const model = unbound(kind);
  model.cluster.apply('web', terms);
  model.run(1);
  return model;
}

/** Azure refuses every addition of these Nodes. */
export function refuseAdditions(model: Model, ...names: string[]): void {
  const members = names.map((name) => model.memberOf(name));
  model.fleet.fate = ({ changes }) =>
    changes.some(({ action, member }) => action === 'add' && members.includes(member)) ? 'rejected' : 'applied';
}

export function takeOutByHand(model: Model, name: string): void {
  model.azure.drift(WEB, model.memberOf(name), undefined);
}

/** What the standing orders ask for, such as `remove blue1`. */
export function ordered({ fleet, cluster, oracle }: Model): string[] {
  const names = new Map(cluster.nodes.map((node) => [oracle.memberOf(node), node.name]));
  const changes = [...fleet.orders.values()].flatMap(changesOf);
  return changes.map(({ action, member }) => `${action} ${names.get(member) ?? 'model'}`).sort();
}
