// Loaded into each process of the soak. Only a heap that was just collected tells a leak from garbage.
process.on('SIGUSR2', () => {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  console.log(JSON.stringify({ level: 'debug', msg: 'memory', rss, heap: heapUsed + external }));
});
