// An ssh server that asks for a password, and then for a code. A real sshd would need an account's own password.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import ssh2, { type AuthContext, type Connection } from 'ssh2';
import type { Host } from './host';

export interface Secrets {
  password: string;
  /** With one, the login has a second step. */
  code?: string;
}

function authenticate(client: Connection, { password, code }: Secrets): void {
  let step: 'password' | 'keyboard-interactive' = 'password';
  client.on('authentication', (context: AuthContext) => {
    if (context.method === 'keyboard-interactive' && step === context.method) {
      const question = { prompt: 'Verification code: ', echo: false };
      context.prompt(question, ([answer]) => (answer === code ? context.accept() : context.reject([step])));
    } else if (context.method !== 'password' || context.password !== password) context.reject([step]);
    else if (code === undefined) context.accept();
    else {
      step = 'keyboard-interactive';
      context.reject([step], true);
    }
  });
}

function runCommands(client: Connection, host: Host): void {
  client.on('session', (acceptSession) =>
    acceptSession().on('exec', (accept, _, { command }) => {
      const channel = accept();
      const child = host.start(['sh', '-c', command], { cwd: host.home });
      channel.pipe(child.stdin);
      child.stdout.pipe(channel);
      client.on('close', () => child.stdin.end());
    }),
  );
}

/** New connections through the host's relay go to this server, in place of its sshd. */
export async function askForPasswords(host: Host, secrets: Secrets): Promise<void> {
  const server = new ssh2.Server({ hostKeys: [readFileSync(host.hostKey.privateFile)] }, (client) => {
    client.on('error', () => {});
    authenticate(client, secrets);
    runCommands(client, host);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  host.site.defer(() => void server.close());
  host.relay.target = (server.address() as AddressInfo).port;
}
