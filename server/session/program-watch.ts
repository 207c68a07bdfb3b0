// Tells the clients that ask which program has a session's terminal. The system is asked shortly after output, since a
// program that starts or ends nearly always comes with some.
import { hasProc } from '../../machine/proc';
import type { Activity } from './activity';
import type { PeerAttachment } from './attachment';

/** Long enough for a command to have started. Without /proc each look costs a `ps`. */
const LOOK_MS = { proc: 150, ps: 1000 };

export class ProgramWatch {
  private readonly told = new WeakMap<PeerAttachment, string>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly activity: Activity,
    private readonly attachments: ReadonlySet<PeerAttachment>,
  ) {}

  /** Call it after output, and when a view has changed. */
  readonly check = (): void => {
    if (this.timer) return;
    for (const { view } of this.attachments) {
      // Without /proc, echo reports depend on the name too.
      const needsName = view.program || (view.echoes && !hasProc());
      if (needsName) this.timer ??= setTimeout(() => this.look(), hasProc() ? LOOK_MS.proc : LOOK_MS.ps).unref();
    }
  };

  private async look(): Promise<void> {
    this.timer = undefined;
    await this.activity.refresh().catch(() => {});
    const name = this.activity.foreground;
    for (const attachment of this.attachments) {
      if (!attachment.view.program || this.told.get(attachment) === name) continue;
      this.told.set(attachment, name);
      attachment.peer.link.send('program', attachment.id, { name });
    }
  }
}
