// A session's agent socket: gives each dial to the signer, queues those past the limit, and refuses the rest.
import type { Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { AGENT_CHANNELS_MAX, AGENT_QUEUE_MAX } from '../../protocol/limits';
import { dialUnix, UnixListener } from '../../transport/unix';
import type { Log } from '../log';
import type { Attachment } from '../session/attachment';
import type { ResumeStates } from '../session/resume';
import { hangUp, ProgramConnection } from './connection';
import { chooseSigner } from './signer';

/** Waiting dials are refused when no channel has come free for this long. Programs are holding them all. */
const QUEUE_STALL_MS = 120_000;

const EXPLANATIONS = {
  noOfferer: 'a program asked for your ssh keys; attach with -A',
  tableFull: 'too many programs asked for your ssh keys at once; run fewer side by side',
  silent: 'a program asked for your ssh keys, but the -A client does not answer; attach with -A',
};

/** How many dials were refused, by reason. */
export type Refusals = Record<keyof typeof EXPLANATIONS, number>;

export class AgentSocket {
  readonly listener: UnixListener;
  private readonly live = new Set<ProgramConnection>();
  private readonly queue: Socket[] = [];
  private attachments: Iterable<Attachment> = [];
  private seats: ResumeStates | undefined;
  private session = '';
  private stall: NodeJS.Timeout | undefined;
  private admitting = false;
  private held = false;

  constructor(
    readonly path: string,
    private readonly refusals: Refusals,
    private readonly log: Log,
    private readonly onClose: () => void,
  ) {
    this.listener = new UnixListener(
      path,
      { allowHalfOpen: true, pauseOnConnect: true },
      (socket) => this.accept(socket),
      (error) => log.fault(`the agent socket of session ${this.session}`, error),
    );
  }

  get open(): number {
    return this.live.size;
  }

  /** A program is waiting for an answer. */
  get asking(): boolean {
    return [...this.live].some(({ waiting }) => waiting);
  }

  get waiting(): number {
    return this.queue.length;
  }

  /** `attachments` is read anew for each dial. */
  serve(session: string, attachments: Iterable<Attachment>, seats: ResumeStates): void {
    this.session = session;
    this.attachments = attachments;
    this.seats = seats;
  }

  /** During a handover, dials wait. */
  hold(): void {
    this.held = true;
  }

  release(): void {
    this.held = false;
    this.admit();
  }

  /** Another daemon has bound the path. The dials that waited here are put through to it. */
  async passOn(): Promise<void> {
    const waiting = this.queue.splice(0);
    this.close();
    const through = async (socket: Socket) => {
      const onward = await dialUnix(this.path, { allowHalfOpen: true });
      socket.on('close', () => onward.destroy()).pipe(onward);
      await finished(onward.on('error', () => socket.end()).pipe(socket));
    };
    await Promise.all(waiting.map((socket) => through(socket).catch(() => hangUp(socket))));
  }

  /** Moves the queue on. The signer is chosen when a dial goes live, and not when it arrives. */
  admit(): void {
    if (this.admitting || this.held) return;
    this.admitting = true;
    for (let socket = this.queue[0]; socket; socket = this.queue[0]) {
      const signer = chooseSigner(this.attachments);
      const betterIsDue = this.seats?.expectedAbove(signer?.rank).some(({ expected }) => expected?.offers);
      if (betterIsDue || (signer && this.live.size >= AGENT_CHANNELS_MAX)) break;
      this.queue.shift();
      this.stall?.refresh();
      if (signer) this.connect(socket, signer);
      else this.refuse(socket, this.whyNobody());
    }
    this.admitting = false;
    this.watchQueue();
  }

  close(): void {
    this.listener.close();
    for (const socket of this.queue.splice(0)) hangUp(socket);
    for (const connection of [...this.live]) connection.end();
    this.watchQueue();
    this.onClose();
  }

  private accept(socket: Socket): void {
    socket.on('error', () => socket.destroy());
    if (this.queue.length >= AGENT_QUEUE_MAX) {
      this.refuse(socket, 'tableFull');
    } else {
      this.queue.push(socket);
      this.admit();
    }
  }

  private connect(socket: Socket, signer: Attachment): void {
    const connection = new ProgramConnection(socket, {
      orphaned: () => {
        const next = chooseSigner(this.attachments);
        if (next) return connection.connect(next.carrier.agentChannels, next.id);
        this.count(this.whyNobody());
        connection.end();
      },
      ended: () => {
        this.live.delete(connection);
        this.admit();
      },
    });
    this.live.add(connection);
    connection.connect(signer.carrier.agentChannels, signer.id);
  }

  private whyNobody(): keyof Refusals {
    return [...this.attachments].some(({ offers }) => offers) ? 'silent' : 'noOfferer';
  }

  private refuse(socket: Socket, reason: keyof Refusals): void {
    this.count(reason);
    hangUp(socket);
  }

  private count(reason: keyof Refusals): void {
    this.refusals[reason]++;
    for (const attachment of this.attachments) {
      if (reason === 'tableFull' || !attachment.offers) attachment.explain(EXPLANATIONS[reason]);
    }
  }

  /** An episode of a full table lasts from the first dial that has to wait until none does, and is logged once. */
  private watchQueue(): void {
    if (this.queue.length === 0) {
      clearTimeout(this.stall);
      this.stall = undefined;
    } else if (!this.stall && this.live.size >= AGENT_CHANNELS_MAX) {
      this.log.note(
        `the agent table of session ${this.session} is full; further dials wait for one of its ${AGENT_CHANNELS_MAX} channels`,
      );
      this.stall = setTimeout(() => {
        for (const socket of this.queue.splice(0)) this.refuse(socket, 'tableFull');
        this.watchQueue();
      }, QUEUE_STALL_MS).unref();
    }
  }
}
