// A git server over HTTPS on loopback, which takes pushes from the accounts that it is given.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { need, type World } from '../rig';

export interface Forge {
  /** As the settings name it. */
  name: string;
  url: string;
  /** Lines for a `.gitconfig` that trusts its certificate. */
  trust: string;
  /** The account of each push, in order. */
  pushers: string[];
}

/** Runs git's own CGI program. */
function runBackend(root: string, user: string, request: IncomingMessage, response: ServerResponse): void {
  const [path, query = ''] = (request.url ?? '').split('?');
  const env = {
    ...{ PATH: process.env.PATH, HOME: root, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: user },
    ...{ PATH_INFO: path, QUERY_STRING: query, REQUEST_METHOD: request.method },
    CONTENT_TYPE: request.headers['content-type'],
  };
  const backend = execFile('git', ['http-backend'], { env, encoding: 'latin1' }, (_, output) => {
    const end = output.indexOf('\r\n\r\n');
    response.setHeader('Content-Type', /^Content-Type: (.*)/im.exec(output.slice(0, end))?.[1] ?? 'text/plain');
    response.end(output.slice(end + 4), 'latin1');
  });
  if (backend.stdin) request.pipe(backend.stdin.on('error', () => {}));
}

/** `accounts` are pairs such as "alice:token". */
export async function startForge(world: World, accounts: string[]): Promise<Forge> {
  const root = world.site.freshPath('forge');
  const [key, cert] = [`${root}/key.pem`, `${root}/cert.pem`];
  await world.ok([need('git'), 'init', '-q', '--bare', `${root}/origin.git`]);
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=forge'.split(' ');
  await world.ok([need('openssl'), ...request, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert]);
  const pushers: string[] = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
    const account = Buffer.from(request.headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
    if (!accounts.includes(account)) return void response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end();
    const [user = ''] = account.split(':');
    if (request.method === 'POST') pushers.push(user);
    runBackend(root, user, request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.defer(() => server.close().closeAllConnections());
  const name = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { name, url: `https://${name}/origin.git`, trust: `[http "https://${name}"]\nsslCAInfo = ${cert}\n`, pushers };
}
