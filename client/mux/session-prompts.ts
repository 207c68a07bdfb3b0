// Asks for a session's new name, or whether to end it. The chords and the picker share these.
import { messageOf } from '../../protocol/failure';
import { FORGET, KILL, RENAME } from '../../protocol/requests';
import { checkSessionName } from '../../protocol/text';
import { within } from '../../protocol/wait';
import { ANSWER_MS, type CommandContext } from './command-context';
import type { TileHost } from './host';
import { askLine, askYesOrNo } from './overlays/questions';

export interface SessionAt {
  host: TileHost;
  id: string;
  label: string;
  ended?: boolean;
}

/** During an outage the request waits for the link. Later keys wait for it only where that is up. */
function request(context: CommandContext, host: TileHost, call: () => Promise<unknown>) {
  const done = Promise.resolve()
    .then(call)
    .catch((error) => context.notice(messageOf(error)))
    .then(context.sources.refresh);
  return host.live ? within(ANSWER_MS, done) : undefined;
}

export function askToRename(context: CommandContext, { host, id, label }: SessionAt): void {
  askLine(context.ui, `rename ${label} to: `, (name) =>
    request(context, host, () => host.client.call(RENAME, { session: id, name: checkSessionName(name) })),
  );
}

export function askToKill(context: CommandContext, { host, id, label, ended }: SessionAt): void {
  const question = ended ? `forget ${label} and its output?` : `kill ${label} and all that runs in it?`;
  askYesOrNo(context.ui, `${question} (y/n)`, () =>
    request(context, host, () => host.client.call(ended ? FORGET : KILL, { session: id })),
  );
}
