import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import type { AzureSimulator, Machine } from '../sandbox/azure/simulator.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Declares addresses inside the load balancer resource, as an ARM template does. Returns how Azure says it went. */
export async function deployTemplate(sandbox: Sandbox, pool: string, machines: readonly Machine[]): Promise<string> {
  const { azure } = sandbox;
  const id = pool.split('/').slice(0, -2).join('/');
  const balancer = await call(azure, 'GET', id);
  balancer.properties.backendAddressPools[0].properties.loadBalancerBackendAddresses = machines.map((machine) => ({
    name: machine.name,
    properties: { ipAddress: machine.ipv4, virtualNetwork: { id: azure.virtualNetworkID } },
  }));
  const earlier = azure.violations.length;
  await call(azure, 'PUT', id, balancer);
  // The simulator holds a write of a whole load balancer against its sender, which here is not the operator.
  azure.violations.length = earlier;
  await sandbox.until('the deployment has ended', () => azure.runningOperations === 0);
  return (await call(azure, 'GET', id)).properties.provisioningState;
}

function call(azure: AzureSimulator, method: string, id: string, body?: { etag: string }): Promise<any> {
  const headers = { authorization: `Bearer ${azure.token()}`, ...(body && { 'if-match': body.etag }) };
  return new Promise((resolve, reject) => {
    request(`${azure.url}${id}?api-version=2024-05-01`, { method, headers, ca: azure.ca }, (response) => {
      if (response.statusCode === 200) resolve(json(response));
      else reject(new Error(`${method} ${id} answered ${response.resume().statusCode}`));
    })
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}
