import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { tempDir } from '../sandbox/process.ts';
import { EXCLUDE, MAIN } from '../sandbox/sandbox.ts';
import { register, type Shop } from './shop.ts';

export const USAGE = `azure                        what Azure holds
azure writes                 the latest writes that it got
azure wipe <load balancer>   empty its pool
azure upgrade <node pool>    wipe the model and reimage the instances, as AKS does
azure scale-out <node pool>  add an instance and its Node
azure scale-in <node pool>   delete the newest instance and its Node
azure throttle               answer every call with 429
azure forbid                 answer every call with 403
azure recover                answer properly again
azure logs                   the end of the operator's logs`;

class Misuse extends Error {}

function pick<T>(choices: Readonly<Record<string, T>>, name: string): T {
  if (Object.hasOwn(choices, name)) return choices[name]!;
  throw new Misuse(`Name one of: ${Object.keys(choices).join(', ')}`);
}

async function act({ sandbox, sets, pools }: Shop, verb: string, name: string): Promise<string> {
  const { azure } = sandbox;
  switch (verb) {
    case '':
      break;
    case 'writes':
      return azure.writes
        .slice(-20)
        .map(
          ({ at, method, status, path }) =>
            `${new Date(at).toISOString()} ${method} ${status} ${path.split('/').slice(7).join('/')}`,
        )
        .join('\n');
    case 'logs':
      return sandbox.processes
        .flatMap((product) => product.logs.slice(-10).map((line) => `${product.name} ${JSON.stringify(line)}`))
        .join('\n');
    case 'wipe': {
      const pool = pick(pools, name);
      azure.setAddresses(pool, []);
      for (const machine of Object.values(sets).flatMap((set) => set.machines)) {
        if (azure.poolsOf(machine).includes(pool)) azure.detach(machine, pool);
      }
      break;
    }
    case 'upgrade':
      pick(sets, name).setModelPools([]);
      pick(sets, name).upgradeInstances();
      break;
    case 'scale-out':
      await register(sandbox, name, pick(sets, name).scaleOut(1));
      break;
    case 'scale-in': {
      const newest = pick(sets, name).machines.slice(-1);
      pick(sets, name).scaleIn(newest);
      await sandbox.deleteNode(newest);
      break;
    }
    case 'throttle':
    case 'forbid':
      azure.clearFaults();
      azure.inject({ fault: verb === 'forbid' ? 'forbidden' : { kind: 'throttle', retryAfterSeconds: 5 } });
      return 'Every call now fails, until: azure recover';
    case 'recover':
      azure.clearFaults();
      return 'Azure answers again.';
    default:
      throw new Misuse(USAGE);
  }
  return azure.describe();
}

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Shell functions, so that the simulator's credentials stay out of the user's own environment. */
function shellFile({ sandbox }: Shop, port: number): string {
  const searched = [process.env.KUBEBUILDER_ASSETS ?? '', ...(process.env.PATH ?? '').split(delimiter)];
  const tools = searched.find((dir) => dir && existsSync(join(dir, 'kubectl'))) ?? dirname(process.execPath);
  const settings = Object.entries(sandbox.azure.env).map(([name, value]) => `${name}=${quoted(value)}`);
  return `export KUBECONFIG=${quoted(sandbox.cluster.kubeconfig)}
export PATH=${quoted(tools)}:"$PATH"
poolbinder() { ${settings.join(' ')} ${quoted(process.execPath)} ${quoted(MAIN)} "$@"; }
azure() { ${quoted(process.execPath)} ${quoted(join(import.meta.dirname, 'remote.ts'))} ${port} "$@"; }
`;
}

/** Serves the `azure` command on loopback for as long as this process lives, and returns how to use it. */
export async function openPlayground(shop: Shop): Promise<string> {
  const server = createServer((request, response) => {
    // Browsers name their origin on every POST, so this keeps web pages out.
    if (request.method !== 'POST' || request.headers.origin) return void response.writeHead(403).end();
    const [, verb = '', name = ''] = (request.url ?? '').split('/');
    act(shop, verb, name).then(
      (text) => response.end(text),
      (error: Error) => response.writeHead(error instanceof Misuse ? 400 : 500).end(error.message),
    );
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const file = join(tempDir('demo'), 'shell.sh');
  writeFileSync(file, shellFile(shop, (server.address() as AddressInfo).port), { mode: 0o600 });
  const node = shop.sets.edge.machines[0]!.name;
  return `
The sandbox stays until you press Ctrl-C. In another shell (bash or zsh):

  source ${file}

  kubectl get backendpoolbindings --watch
  kubectl label node ${node} ${EXCLUDE}=true
  poolbinder explain ${node}
  poolbinder plan

Look at the simulated Azure, and disturb it:

${USAGE.replace(/^/gm, '  ')}

Load balancers: ${Object.keys(shop.pools).join(', ')}. Node pools: ${Object.keys(shop.sets).join(', ')}.`;
}
