import { isObject, type Path, type Violation } from '../violation.ts';
import type { Test } from './tests.ts';

/** One rule in two forms: `cel` for the API server, `check` for offline use. A test checks that they agree. */
export interface ValidationRule<Self = unknown> {
  /** Where `self` is, such as `spec.backendPools.*.id`. A `*` is each item of a list or each value of a map. */
  readonly at: string;
  /** The field under `self` to blame, such as `removal.drainSeconds`. */
  readonly field?: string;
  readonly cel: string;
  check(self: Self): boolean;
  readonly message: string;
  /** For a rule over keys: the keys that break it, for the message to name. In a list, `find` gives their positions. */
  readonly offenders?: { readonly cel: string; find(self: Self): Path };
  /** For a rule over a list: the first place in it to blame. The API server can only blame the list. */
  blame?(self: Self): Path;
}

/** A rule about a change, which the API server applies to updates only. */
export interface UpdateRule<Self = unknown> extends Pick<ValidationRule, 'at' | 'cel' | 'message'> {
  check(self: Self, oldSelf: Self): boolean;
}

export function rule(at: string, test: Test, message: string): ValidationRule {
  return { at, cel: test.cel('self'), check: (self) => test.check(self), message };
}

/** Makes rules about the object at `at`, each of which blames one `field` of that object. */
export function fieldRules(at: string): (field: string, test: Test, message: string) => ValidationRule {
  return (field, test, message) => ({ ...rule(at, test, message), field });
}

export const specRule = fieldRules('spec');

/** Each key of the map at `at` passes `test`. The message follows the name of the key. */
export function keyRule(at: string, test: Test, message: string): ValidationRule<Readonly<Record<string, string>>> {
  return {
    at,
    cel: `self.all(k, ${test.cel('k')})`,
    check: (self) => Object.keys(self).every((key) => test.check(key)),
    message,
    offenders: {
      cel: `self.filter(k, !(${test.cel('k')}))`,
      find: (self) => Object.keys(self).filter((key) => !test.check(key)),
    },
  };
}

interface ValueAtPath {
  readonly path: Path;
  readonly value: unknown;
}

/** Every value of `root` that `at` names. As in CEL, a rule does not apply to an absent field. */
export function placesAt(root: unknown, at: string): readonly ValueAtPath[] {
  const descend = (places: readonly ValueAtPath[], step: string): readonly ValueAtPath[] =>
    places.flatMap(({ path, value }): ValueAtPath[] => {
      if (Array.isArray(value)) return step === '*' ? value.map((v, i) => ({ path: [...path, i], value: v })) : [];
      if (!isObject(value)) return [];
      const keys = Object.keys(value).filter((key) => (step === '*' || key === step) && value[key] !== undefined);
      return keys.map((key) => ({ path: [...path, key], value: value[key] }));
    });
  return at.split('.').reduce(descend, [{ path: [], value: root }]);
}

export function violationsOf(rule: ValidationRule, { path, value }: ValueAtPath): readonly Violation[] {
  if (rule.check(value)) return [];
  const field = [...path, ...(rule.field?.split('.') ?? []), ...(rule.blame?.(value) ?? [])];
  if (!rule.offenders) return [{ path: field, message: rule.message }];
  return rule.offenders.find(value).map((key) => ({ path: [...field, key], message: `this key ${rule.message}` }));
}
