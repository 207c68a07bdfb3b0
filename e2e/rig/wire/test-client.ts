// The project's own client, run by the test over a real socket. It does not follow a TestClock, and sends no heartbeat.
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { AttachOptions, Ending } from '../../../client/core/attachment/attachment';
import type { Attachments } from '../../../client/core/attachment/attachments';
import { useAttachments } from '../../../client/core/attachment/node-attachments';
import { Client, type Dial } from '../../../client/core/client';
import { dialListener, openLink, openListenerLink } from '../../../client/core/route/dial';
import type { Connection } from '../../../client/core/route/handshake';
import { Failure } from '../../../protocol/failure';
import { DEFAULT_SIZE, type Size } from '../../../protocol/fields';
import { parseKey } from '../../../protocol/key';
import type { Caller } from '../../../protocol/link/caller';
import { CREATE, STATUS } from '../../../protocol/requests';
import { LOCAL, parseAddress } from '../../../protocol/target';
import { Condition } from '../../../protocol/wait';
import { streamPipe } from '../../../transport/stream-pipe';
import { foregroundDaemon } from '../daemons';
import type { Listener, Machine } from '../machine';
import { dial } from '../network/sockets';
import { Changes, until } from '../wait';

export const STREAM = { kind: 'stream', ...DEFAULT_SIZE } as const;
export const NO_VIEW = { kind: 'none', ...DEFAULT_SIZE } as const;

/** Opens each link of a client. With the socket, a test can have the client stop reading. */
type Open = (dial: Dial) => Promise<Connection & { socket?: Socket }>;

export function overUnix(path: string): Open {
  return async ({ self }) => {
    const socket = await dial(path);
    return { ...(await openLink(streamPipe(socket, socket), { transport: 'unix', where: path, ...self })), socket };
  };
}

export function overListener({ url, key }: Pick<Listener, 'url' | 'key'>): Open {
  const access = { address: parseAddress(url), key: parseKey(key) };
  return async ({ self, signal }) =>
    openListenerLink(await dialListener(access, signal), access, { where: url, ...self });
}

/** An attachment, and all that it has been told. */
export class Seen {
  readonly attachment;
  /** The program's own bytes, one character each. */
  output = '';
  /** Its last character. Reading that from a long `output` would copy all of it. */
  last = '';
  snapshots = 0;
  /** How often the daemon has accepted it. */
  accepted = 0;
  /** A hub has said that it holds much output for it. */
  behind = false;
  ending: Ending | undefined;
  private readonly changes = new Changes();

  constructor(attachments: Attachments, options: AttachOptions) {
    const noting =
      <Value>(change: (value: Value) => unknown) =>
      (value: Value) => {
        change(value);
        this.changes.notify();
      };
    this.attachment = attachments.add(options, {
      attached: noting(() => this.accepted++),
      snapshot: noting(() => this.snapshots++),
      output: noting((bytes) => {
        const text = Buffer.from(bytes).toString('latin1');
        this.output += text;
        this.last = text.slice(-1);
      }),
      backlog: noting(({ behind }) => (this.behind ||= behind)),
      ended: noting((ending) => (this.ending = ending)),
    });
  }

  async until(condition: (seen: this) => unknown): Promise<this> {
    return this.changes.wait(() => (condition(this) ? this : undefined), String(condition));
  }
}

export class TestClient {
  /** The latest. A link that ends is not replaced until `redial`. */
  connection!: Awaited<ReturnType<Open>>;
  private readonly client: Client;
  private readonly attachments;
  private readonly mayRedial = new Condition();

  private constructor(open: Open) {
    const route = async (dial: Dial) => {
      if (dial.after) await this.mayRedial.next();
      this.connection = await open(dial);
      return this.connection;
    };
    this.client = new Client(randomUUID(), Promise.resolve(route), { redial: 'lost', remote: false });
    this.attachments = useAttachments(this.client, LOCAL);
  }

  /** By default to the machine's running daemon. */
  static async connect(machine: Machine, open = overUnix(machine.socket)): Promise<TestClient> {
    const self = new TestClient(open);
    machine.site.defer(() => self.client.close());
    await self.client.live();
    return self;
  }

  /** Starts a daemon that outlasts its sessions, and connects to it. */
  static async withDaemon(machine: Machine): Promise<TestClient> {
    await foregroundDaemon(machine);
    return TestClient.connect(machine);
  }

  readonly call: Caller['call'] = (method, params, options) => this.connection.caller.call(method, params, options);

  readonly use: Client['use'] = (user) => this.client.use(user);

  create(
    command = ['cat'],
    { name, size, ...launch }: { name?: string; size?: Size; tags?: Record<string, string> } = {},
  ) {
    return this.call(CREATE, { name, size, launch: { command, ...launch } });
  }

  /** Undefined once it has ended. */
  async session(id: string) {
    return (await this.call(STATUS, {})).sessions.find((session) => session.id === id);
  }

  add(options: AttachOptions): Seen {
    return new Seen(this.attachments, options);
  }

  /** Resolves once the session is drawn, or with no view once the daemon has accepted. */
  attach(id: string, view: AttachOptions['view'] = STREAM, more: Partial<AttachOptions> = {}): Promise<Seen> {
    return this.add({ id, view, ...more }).until((seen) => (view.kind === 'stream' ? seen.snapshots : seen.accepted));
  }

  /** Loses the link, without a word to the daemon. */
  cut(): void {
    this.connection.link.destroy(new Failure('lost', 'the link was cut'));
  }

  async redial(): Promise<void> {
    await until(() => {
      this.mayRedial.notify();
      return !this.connection.link.closed;
    }, 'the redial');
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
