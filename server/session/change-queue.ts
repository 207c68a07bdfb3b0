// Changes to the set of sessions are made one at a time, so that two clients that want one name get one session, and so
// that an upgrade finds no session half created. The only way to start or kill a session is to be handed a `Turn` here.

import pLimit from 'p-limit';
import type { EndedRecord } from '../../machine/saved/records';
import { Condition } from '../../protocol/wait';
import type { KillOrder } from './ending-rules';
import type { CreateRequest, FactoryDeps, SessionFactory } from './factory';
import type { Killer } from './killer';
import { planRestore } from './saving/restore';
import type { Session } from './session';

export type RestoreRequest = Omit<CreateRequest, 'name' | 'earlier'>;

export interface Turn {
  create(request: CreateRequest): Promise<Session>;
  /** Starts a login shell in place of an ended session. */
  restore(record: EndedRecord, request: RestoreRequest): Promise<Session>;
  /** The kill goes on after the turn. `done` resolves once the session's processes are gone. */
  kill(session: Session, order: KillOrder): { done: Promise<void> };
}

export class ChangeQueue {
  private readonly queue = pLimit(1);
  private readonly turn: Turn;
  private openSeries = 0;
  private readonly seriesEnded = new Condition();

  constructor(
    factory: SessionFactory,
    killer: Killer,
    private readonly deps: Pick<FactoryDeps, 'endings' | 'saves'>,
  ) {
    const { saves } = deps;
    this.turn = {
      create: (request) => factory.create(request),
      restore: async (record, request) =>
        factory.create({ ...request, ...(await planRestore(saves.ended, record, request.launch)) }),
      kill: (session, order) => ({ done: killer.kill(session, order) }),
    };
  }

  /** A request whose signal has aborted while it waited is not begun. */
  inTurn<Value>(action: (turn: Turn) => Value | Promise<Value>, signal?: AbortSignal): Promise<Value> {
    return this.deps.endings.keepingLingering(() =>
      this.queue(() => {
        signal?.throwIfAborted();
        return action(this.turn);
      }),
    );
  }

  /** For an action that takes many turns. Other changes may come between those, but an upgrade waits for them all. */
  async inSeries<Value>(action: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    await this.inTurn(() => this.openSeries++, signal);
    try {
      return await action();
    } finally {
      this.openSeries--;
      this.seriesEnded.notify();
    }
  }

  /** Runs the action in a turn at which no series is open. */
  async alone<Value>(action: () => Promise<Value>): Promise<Value> {
    for (;;) {
      await this.seriesEnded.until(() => this.openSeries === 0);
      const result = await this.inTurn(async () => this.openSeries === 0 && { value: await action() });
      if (result) return result.value;
    }
  }
}
