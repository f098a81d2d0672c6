import { register } from 'prom-client';
import { expect, test } from 'vitest';
import { convergeSeconds } from '../../src/controller/metrics.ts';
import { evaluate, samplesIn } from './promtool.ts';
import { DASHBOARD_QUERIES } from './queries.ts';

const QUANTILES = DASHBOARD_QUERIES.filter(({ name }) => name === 'Time to converge');

async function fiveMinutesOfScrapes() {
  return { minutes: 5, samples: samplesIn(await register.getSingleMetricAsString('poolbinder_converge_seconds')) };
}

// A time just above a bucket's lower bound is the one that a quantile overstates most.
test.for([31, 61, 121, 301, 601, 1801, 3601])(
  '"Time to converge" shows %d seconds to within a third',
  async (seconds) => {
    const before = await fiveMinutesOfScrapes();
    convergeSeconds.observe(seconds);
    const after = await fiveMinutesOfScrapes();

    const expectations = QUANTILES.map(({ expr }) => ({
      minute: 9,
      expr: `abs(${expr} / ${seconds} - 1) < bool 1 / 3`,
      labels: ['{}'],
    }));
    expect(expectations).toHaveLength(2);
    expect(await evaluate([before, after], expectations)).toBe('');
  },
);
