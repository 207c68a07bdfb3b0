// A proxy between the login's ssh and its agent. It relays every byte unchanged, and copies ssh's session-binds.
import type { Socket } from 'node:net';
import { sshString } from '../../../transport/ssh/keys';
import { openPrivateSocket, type PrivateSocket } from '../../../transport/ssh/private-socket';
import { AgentConnection } from './connection';
import { AgentMessages } from './messages';
import { hostKeyOf } from './session-bind';

/** A login sends one bind for the host, and one for each jump host whose ssh inherits the tap. */
const BINDS_MAX = 16;
const FAILURE = sshString(Uint8Array.of(5));

export interface Tap extends PrivateSocket {
  binds: Buffer[];
}

/** If there is no agent, each request gets a failure, so that ssh still sends its bind. */
async function relay(ssh: Socket, findAgent: () => Promise<string | undefined>, binds: Buffer[]): Promise<void> {
  const path = await findAgent();
  const agent = path === undefined ? undefined : await AgentConnection.dial(path).catch(() => undefined);
  const requests = new AgentMessages();
  ssh.on('close', () => agent?.close());
  try {
    for await (const bytes of ssh) {
      requests.push(bytes);
      for (const request of requests.whole()) {
        if (hostKeyOf(request) && binds.length < BINDS_MAX) binds.push(request);
        ssh.write((await agent?.ask(request)) ?? FAILURE);
      }
    }
  } finally {
    agent?.close();
  }
}

/** `findAgent` gives the one that ssh would have logged in with. */
export async function openTap(findAgent: () => Promise<string | undefined>): Promise<Tap> {
  const binds: Buffer[] = [];
  return { binds, ...(await openPrivateSocket((ssh) => relay(ssh, findAgent, binds))) };
}
