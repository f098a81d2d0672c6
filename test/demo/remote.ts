// The `azure` command of `npm run demo -- --stay`. It hands its words to the running demo.
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

const [port, ...words] = process.argv.slice(2);
const path = `/${words.map(encodeURIComponent).join('/')}`;

request({ host: '127.0.0.1', port, path, method: 'POST' }, (response) => {
  process.exitCode = response.statusCode === 200 ? 0 : 1;
  void text(response).then(console.log);
})
  .on('error', () => {
    console.error('The demo has ended. Start it again with: npm run demo -- --stay');
    process.exitCode = 1;
  })
  .end();
