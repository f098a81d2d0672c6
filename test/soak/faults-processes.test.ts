import { testFaults } from './cases.ts';
import { PROCESS_FAULTS } from './faults.ts';

// Losing every ledger waits out one more Lease, so it is left to the soak. A deleted ledger is among the stores' faults.
const faults = PROCESS_FAULTS.filter(({ alone }) => !alone);

testFaults(faults, { controller: 2, worker: 1 });
