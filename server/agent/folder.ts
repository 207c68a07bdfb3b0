// The daemon's private folder of agent sockets, one for each session, and the removal of dead daemons' folders.

import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { readText, writePrivate } from '../../machine/files';
import { defaultRuntimeFolder, ensurePrivateFolder, runtimeFolder, userId } from '../../machine/folders';
import { linkBrowser } from '../../machine/links/browser';
import { linkStandIn } from '../../machine/links/stand-in';
import { identify, isRunning, type ProcessIdentity } from '../../machine/processes/processes';
import { randomId } from '../../machine/random';
import { fitsSocket } from '../../machine/socket';
import { ignoringErrors } from '../../protocol/failure';
import { count } from '../../protocol/fields';
import type { Status } from '../../protocol/requests';
import { tryDial } from '../../transport/unix';
import { type Log, logFaults } from '../log';
import { AgentSocket } from './socket';

const FOLDER_NAME = /^mux-agent-([1-9]\d*)-\w+$/;

/** Names the daemon that owns the folder. After an upgrade, the pid in the folder's name is out of date. */
const OWNER_FILE = 'owner';

/** How long an upgrade waits for open agent connections. A login holds one for a few round trips. */
const DRAIN_MS = 3000;

/** How long it waits while an answer is due, since a person may be touching a key. Below a handover step's limit. */
const DRAIN_ASKING_MS = 15_000;

export const SavedAgentFolder = v.object({
  agentFolder: v.string(),
  refusals: v.object({ noOfferer: count, tableFull: count, silent: count }),
});
type SavedAgentFolder = v.InferOutput<typeof SavedAgentFolder>;

const socketIn = (folder: string, id: string) => join(folder, `${id}.sock`);

/** In the runtime folder, unless that is so deep that a socket's path would not fit. */
function newAgentFolderPath(): string {
  const name = `mux-agent-${process.pid}-${randomId(4)}`;
  const preferred = join(runtimeFolder(), name);
  return fitsSocket(socketIn(preferred, randomId(8))) ? preferred : join(defaultRuntimeFolder(), name);
}

export class AgentFolder {
  readonly path: string;
  private readonly refusals: SavedAgentFolder['refusals'];
  private readonly sockets = new Set<AgentSocket>();

  constructor(
    private readonly log: Log,
    saved?: SavedAgentFolder,
  ) {
    this.path = saved?.agentFolder ?? newAgentFolderPath();
    this.refusals = saved?.refusals ?? { noOfferer: 0, tableFull: 0, silent: 0 };
  }

  save(): SavedAgentFolder {
    return { agentFolder: this.path, refusals: this.refusals };
  }

  /** A session's socket, not yet bound. Its path is the same for the session's whole life. */
  socketFor(id: string): AgentSocket {
    const socket = new AgentSocket(socketIn(this.path, id));
    socket.events.on('refused', (reason) => this.refusals[reason]++).on('close', () => this.sockets.delete(socket));
    this.sockets.add(socket);
    return socket;
  }

  async open(id: string): Promise<AgentSocket> {
    const socket = this.socketFor(id);
    try {
      this.make();
      await socket.listener.bind();
      return socket;
    } catch (error) {
      socket.close();
      throw error;
    }
  }

  /** Binds every socket that is not bound, as after a /tmp cleaner has run. Returns how many it bound. It also renews the links for BROWSER and `tmux`. */
  async bindAll(): Promise<number> {
    const unbound = [...this.sockets].filter(({ listener }) => !listener.bound);
    if (unbound.length > 0) this.make();
    if (this.sockets.size > 0) {
      linkBrowser(this.path);
      linkStandIn(this.path);
    }
    for (const socket of unbound) if (this.sockets.has(socket)) await socket.listener.bind();
    return unbound.length;
  }

  status(): Status['agent'] {
    const sum = (of: 'open' | 'waiting') => [...this.sockets].reduce((total, socket) => total + socket[of], 0);
    return { open: sum('open'), waiting: sum('waiting'), refused: this.refusals };
  }

  /** Resolves when no connection is open, or an upgrade has waited long enough for that. */
  async drained(): Promise<void> {
    const sockets = [...this.sockets];
    const began = performance.now();
    const limitMs = () => (sockets.some(({ asking }) => asking) ? DRAIN_ASKING_MS : DRAIN_MS);
    while (sockets.some(({ open, asking }) => open > 0 || asking) && performance.now() - began < limitMs())
      await sleep(10);
  }

  /** See `AgentSocket.forwardWaiting`. */
  async forwardWaiting(): Promise<void> {
    await Promise.all([...this.sockets].map((socket) => socket.forwardWaiting()));
  }

  remove(): void {
    logFaults(this.log, 'removing the agent folder', () => rmSync(this.path, { recursive: true, force: true }));
  }

  private make(): void {
    ensurePrivateFolder(dirname(this.path));
    ensurePrivateFolder(this.path);
    const owner = JSON.stringify(identify());
    const file = join(this.path, OWNER_FILE);
    // If a full disk fails this write, the listening sockets still show that the folder is in use.
    ignoringErrors(() => readText(file) === owner || writePrivate(file, owner, { durable: false }));
  }
}

function ownerOf(folder: string, pidInName: number): ProcessIdentity {
  const { pid, start } = ignoringErrors(() => JSON.parse(readText(join(folder, OWNER_FILE)) ?? '')) ?? {};
  return Number.isInteger(pid) && pid > 0 && typeof start === 'string' ? { pid, start } : { pid: pidInName, start: '' };
}

/** A process that looks dead may be alive in another container, so its sockets are dialled too. */
async function isAbandoned(folder: string, pidInName: number): Promise<boolean> {
  const stat = lstatSync(folder);
  if (!stat.isDirectory() || stat.uid !== userId() || isRunning(ownerOf(folder, pidInName))) return false;
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.sock'))) {
    if ((await tryDial(join(folder, name)))?.destroy()) return false;
  }
  return true;
}

/** Removes the agent folders in `parent` whose daemons are certainly dead. */
export async function sweepAgentFolders(parent: string, inUse: string[], log: Log): Promise<void> {
  for (const name of lstatSync(parent, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(parent) : []) {
    const pid = FOLDER_NAME.exec(name)?.[1];
    const folder = join(parent, name);
    if (!pid || inUse.includes(folder) || !(await isAbandoned(folder, Number(pid)).catch(() => false))) continue;
    rmSync(folder, { recursive: true, force: true });
    log.note(`swept ${folder}, which a dead daemon left`);
  }
}
