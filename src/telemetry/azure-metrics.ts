import { Counter, Histogram } from 'prom-client';

const requests = new Counter({
  name: 'poolbinder_azure_requests_total',
  help: 'Requests to Azure Resource Manager, polls and pages included. The status is "error" when no answer came.',
  labelNames: ['operation', 'status'],
});

const durations = new Histogram({
  name: 'poolbinder_azure_request_duration_seconds',
  help: 'Time from sending a request to Azure Resource Manager to its answer.',
  labelNames: ['operation'],
  buckets: [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
});

/** Starts timing a request. Call the result once, with its HTTP status. */
export function measureAzureRequest(operation: string): (status: number | 'error') => void {
  const stop = durations.startTimer({ operation });
  return (status) => {
    stop();
    requests.inc({ operation, status });
  };
}
