/** How often each thing happened. */
export class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  override toString(): string {
    const entries = [...this].toSorted(([a], [b]) => a.localeCompare(b));
    return entries.map(([name, count]) => `${name} ${count}`).join(', ') || 'none';
  }
}

/** The checks that were made, and those that failed. Counting shows a check that never had anything to judge. */
export class Verdicts {
  readonly made = new Tally();
  readonly breaches: string[] = [];

  check(name: string, holds: boolean, otherwise: string): void {
    this.made.add(name);
    if (!holds) this.breaches.push(`${new Date().toISOString()} ${name}: ${otherwise}`);
  }
}
