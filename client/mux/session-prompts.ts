// Asks for the new name of a session or a workspace, or whether to end one. The chords and the picker share these.
import { messageOf } from '../../protocol/failure';
import { checkSessionName, checkWorkspaceName } from '../../protocol/names';
import { FORGET, KILL, KILL_WORKSPACE, RENAME, RENAME_WORKSPACE } from '../../protocol/requests';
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

export interface WorkspaceAt {
  host: TileHost;
  name: string;
}

/** Later keystrokes wait for the request only if the link is up. During an outage, the request waits for the link. */
function request(context: CommandContext, host: TileHost, call: () => Promise<unknown>) {
  const done = Promise.resolve()
    .then(call)
    .catch((error) => context.notice(messageOf(error)));
  return host.live ? within(ANSWER_MS, done) : undefined;
}

export function askToRename(context: CommandContext, { host, id, label }: SessionAt): void {
  askLine(context.ui, `rename ${label} to: `, (name) =>
    request(context, host, () =>
      host.client.call(RENAME, { session: id, name: checkSessionName(name), inWorkspace: true }),
    ),
  );
}

export function askToKill(context: CommandContext, { host, id, label, ended }: SessionAt): void {
  const question = ended ? `forget ${label} and its output?` : `kill ${label} and all that runs in it?`;
  askYesOrNo(context.ui, `${question} (y/n)`, () =>
    request(context, host, () => host.client.call(ended ? FORGET : KILL, { session: id })),
  );
}

export function askToRenameWorkspace(context: CommandContext, { host, name: workspace }: WorkspaceAt): void {
  askLine(context.ui, `rename workspace ${host.label}#${workspace} to: `, (name) =>
    request(context, host, async () => {
      const { sessions } = await host.client.call(RENAME_WORKSPACE, { workspace, name: checkWorkspaceName(name) });
      for (const session of sessions) context.tiles.store.rename(session.id, session.name);
    }),
  );
}

export function askToKillWorkspace(context: CommandContext, { host, name: workspace }: WorkspaceAt): void {
  askYesOrNo(context.ui, `kill workspace ${host.label}#${workspace} and every session in it? (y/n)`, () =>
    request(context, host, () => host.client.call(KILL_WORKSPACE, { workspace })),
  );
}
