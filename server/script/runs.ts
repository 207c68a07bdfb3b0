// The runs in progress, at most one per session. A run outlives its request only across an upgrade or a crash.

import { Failure } from '../../protocol/failure';
import type { Request } from '../../protocol/link/responder';
import type { Params } from '../../protocol/requests';
import type { RUN } from '../../protocol/script';
import type { Lifecycle } from '../lifecycle';
import type { SavedRun } from '../session/saved-run';
import type { Session } from '../session/session';
import type { Sessions } from '../session/sessions';
import { busy, type Outcome, Run } from './run';

/** How long a run waits for its caller after an upgrade. Time for a handover that hangs, and a new ssh login. */
export const CALLER_RETURN_MS = 30_000;

/** How long the journal keeps a run that is over, in case the daemon dies before its reply has left. */
const REPLY_MS = 1000;

export class Runs {
  private readonly bySession = new Map<Session, Run>();
  /** The runs whose callers have not reconnected yet, each with the function that stops the wait. */
  private readonly awaiting = new Map<Run, () => void>();

  constructor(
    private readonly sessions: Sessions,
    private readonly lifecycle: Lifecycle,
  ) {}

  start({ session: handle, ...request }: Params<typeof RUN>, { emit, signal }: Request<typeof RUN>): Promise<Outcome> {
    const session = this.sessions.find(handle);
    const running = this.bySession.get(session);
    if (running && !(running.over && this.awaiting.has(running))) throw busy(session, 'is in another run');
    emit({ id: session.id });
    return this.serve(this.add(session, request), signal);
  }

  resume(token: string, signal: AbortSignal): Promise<Outcome> {
    const [run, stopWaiting] = [...this.awaiting].find(([{ request }]) => request.token === token) ?? [];
    if (!run || !stopWaiting)
      throw new Failure('no_such_run', 'the daemon has no such run', ['see ', ['muxa', 'capture']]);
    stopWaiting();
    return this.serve(run, signal);
  }

  /** The session must be frozen. */
  save(session: Session): SavedRun | undefined {
    const run = this.bySession.get(session);
    return run?.request.token === undefined ? undefined : run.save();
  }

  restore(session: Session, saved: SavedRun | undefined): void {
    if (saved) this.awaitCaller(this.add(session, saved));
  }

  private add(session: Session, saved: SavedRun): Run {
    const run = new Run(session, saved);
    this.bySession.set(session, run);
    return run;
  }

  private async serve(run: Run, signal: AbortSignal): Promise<Outcome> {
    try {
      return await run.finish(signal);
    } finally {
      if (signal.aborted && run.session.frozen && run.request.token !== undefined) this.awaitCaller(run);
      else this.remove(run, { abandoned: signal.aborted });
    }
  }

  /** Keeps the daemon running during the wait, even if the run's session was its last and has ended. */
  private awaitCaller(run: Run): void {
    const release = this.lifecycle.hold();
    const stopWaiting = () => {
      clearTimeout(timer);
      this.awaiting.delete(run);
      release();
    };
    const timer = setTimeout(() => {
      stopWaiting();
      this.remove(run, { abandoned: true });
    }, CALLER_RETURN_MS).unref();
    this.awaiting.set(run, stopWaiting);
  }

  private remove(run: Run, how: { abandoned: boolean }): void {
    if (this.bySession.get(run.session) === run) this.bySession.delete(run.session);
    run.close(how);
    setTimeout(() => this.bySession.has(run.session) || run.session.events.emit('run', undefined), REPLY_MS).unref();
  }
}
