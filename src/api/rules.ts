/** The validation rules that a schema cannot express. */
import type { BindingSpec } from './binding.ts';
import { ADDRESS_RULES } from './rules/addresses.ts';
import { LABEL_RULES } from './rules/labels.ts';
import { POOL_RULES, UPDATE_RULES } from './rules/pools.ts';
import { placesAt, type ValidationRule } from './rules/rule.ts';
import { SELECTION_RULES } from './rules/selection.ts';
import type { Violation } from './violation.ts';

export const RULES: readonly ValidationRule[] = [...SELECTION_RULES, ...POOL_RULES, ...ADDRESS_RULES, ...LABEL_RULES];

/** Why the API server would refuse to change the spec `live` into `next`, which is valid by itself. */
export function checkUpdate(live: BindingSpec, next: BindingSpec): readonly Violation[] {
  return UPDATE_RULES.flatMap((rule) => {
    const [before] = placesAt({ spec: live }, rule.at);
    const [after] = placesAt({ spec: next }, rule.at);
    return before && after && !rule.check(after.value, before.value)
      ? [{ path: after.path, message: rule.message }]
      : [];
  });
}
