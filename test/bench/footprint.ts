/** What the product costs before it does any work: the size of its image, and the CPU of a start. */
import { buildImage, contentsOf, MAX_IMAGE_MB } from '../install/image.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { releaseMain } from './release.ts';
import { BUILT, cpuMs, figure, median, progress, TELL_CPU, withSandbox, type Row } from './rig.ts';

const STARTS = 15;

export async function imageRows(): Promise<Row[]> {
  progress("following the Dockerfile's steps");
  const { files, megabytes } = contentsOf(await buildImage({ npm_config_prefer_offline: 'true' }));
  const measured = `${figure(megabytes, 1)} MB in ${figure(files)} files`;
  return [
    { work: 'What the image adds to its base', measured, target: `${MAX_IMAGE_MB} MB`, met: megabytes <= MAX_IMAGE_MB },
  ];
}

export async function startRows(): Promise<Row[]> {
  const release = await releaseMain();
  progress('starting this build and the release in turn');
  return withSandbox(async (sandbox) => {
    const rows: Row[] = [];
    for (const command of ['controller', 'worker'] as const) {
      const [ours, theirs]: [number[], number[]] = [[], []];
      for (let start = 0; start < STARTS; start++) {
        ours.push(await cpuUntilReady(sandbox, command, BUILT.main));
        theirs.push(await cpuUntilReady(sandbox, command, release));
      }
      const ratio = median(ours) / median(theirs);
      rows.push({
        work: `CPU from a ${command}'s start until it is ready, median of ${STARTS}`,
        measured: `${figure(median(ours))} ms, ${figure(ratio, 2)} × the release's ${figure(median(theirs))} ms`,
        target: "half of the release's",
        met: ratio <= 0.5,
      });
    }
    return rows;
  });
}

async function cpuUntilReady(sandbox: Sandbox, command: 'controller' | 'worker', main: string): Promise<number> {
  // A new pod has no compile cache.
  const env = { NODE_DISABLE_COMPILE_CACHE: '1' };
  const options = { main, nodeArgs: [TELL_CPU], env };
  const product = await (command === 'worker' ? sandbox.startWorker(options) : sandbox.startController(options));
  const ms = await cpuMs(sandbox, product);
  await product.stop();
  return ms;
}
