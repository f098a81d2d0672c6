import { testFaults } from './cases.ts';
import { AZURE_FAULTS } from './faults.ts';

testFaults(AZURE_FAULTS, { run: 1 });
