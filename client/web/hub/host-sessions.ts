// The sessions of one host, running and ended, as the page shows them.
import { type Attention, describeAttention } from '../../../protocol/attention';
import type { Caller } from '../../../protocol/caller';
import { ENDED, STATUS } from '../../../protocol/requests';
import type { EndedSession, SessionInfo } from '../../../protocol/session';
import { stripControls } from '../../../protocol/text';
import { describeEnd } from '../../core/attachment';
import { endedProgram, programOf } from '../../mux/describe';
import { ENDED_LISTED_MAX } from '../limits';
import type { SessionView } from '../messages';

/** More of a title or a folder than a wide window shows. */
const TEXT_MAX = 256;

/** A daemon announces no change of a folder or a program, so it is asked this often while a page is in view. */
const REFRESH_MS = 2000;

const clean = (text: string) => stripControls(text.slice(0, TEXT_MAX));

function attentionView(name: string, attention: Attention | null): SessionView['attention'] {
  return attention ? { text: clean(describeAttention(name, attention)), at: attention.at } : undefined;
}

function commonView({ id, name, title, cwd, cols, rows, attention }: SessionInfo | EndedSession) {
  const texts = { name: clean(name), title: clean(title), folder: clean(cwd) };
  return { id, cols, rows, ...texts, attention: attentionView(name, attention) };
}

function liveView(session: SessionInfo): SessionView {
  const sizers = session.attached.filter(({ readOnly, unattended }) => !readOnly && !unattended).length;
  return { ...commonView(session), program: clean(programOf(session)), signer: session.signer?.label, sizers };
}

function endedView(session: EndedSession): SessionView {
  return { ...commonView(session), program: clean(endedProgram(session)), ended: describeEnd(session), sizers: 0 };
}

export class HostSessions {
  private live: SessionInfo[] = [];
  private ended: EndedSession[] = [];
  private refreshAt = 0;

  constructor(private readonly onChange: () => void) {}

  views(): SessionView[] {
    // The two lists are not fetched at one moment.
    const ended = this.ended.filter(({ id }) => !this.live.some((session) => session.id === id));
    return [...this.live.map(liveView), ...ended.map(endedView)];
  }

  hasEnded(id: string): boolean {
    return this.ended.some((session) => session.id === id);
  }

  setLive(sessions: SessionInfo[], caller?: Caller): void {
    const ids = (list: SessionInfo[]) => list.map(({ id }) => id).join();
    if (caller && ids(sessions) !== ids(this.live)) void this.fetchEnded(caller);
    this.live = sessions;
  }

  setEnded(ended: EndedSession[]): void {
    const newest = ended.toSorted((a, b) => b.endedAt - a.endedAt).slice(0, ENDED_LISTED_MAX);
    if (JSON.stringify(newest) === JSON.stringify(this.ended)) return;
    this.ended = newest;
    this.onChange();
  }

  /** A daemon up to 0.3.0 keeps none, and a lost link is the host's to report. */
  async fetchEnded(caller: Caller): Promise<void> {
    const reply = await caller.call(ENDED, {}).catch(() => undefined);
    if (reply) this.setEnded(reply.ended);
  }

  async refreshIfDue(caller: Caller): Promise<void> {
    if (Date.now() < this.refreshAt) return;
    this.refreshAt = Infinity;
    const [status] = await Promise.all([caller.call(STATUS, {}).catch(() => undefined), this.fetchEnded(caller)]);
    this.refreshAt = Date.now() + REFRESH_MS;
    // All else in the reply may be older than the daemon's last announcement.
    const fresh = new Map(status?.sessions.map((session) => [session.id, session]));
    for (const session of this.live) {
      const { cwd, foreground } = fresh.get(session.id) ?? session;
      if (cwd === session.cwd && foreground === session.foreground) continue;
      Object.assign(session, { cwd, foreground });
      this.onChange();
    }
  }
}
