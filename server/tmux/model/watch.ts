// Follows what happens to panes and clients by itself, and announces the hooks for it.
import { sameSize } from '../../../protocol/fields';
import { stripControls } from '../../../protocol/text';
import { logFaults } from '../../log';
import type { Session } from '../../session/session';
import { sessionEvent } from './changes';
import type { TmuxClient } from './clients';
import type { TmuxServer } from './server';
import { earlierSessions, expand } from './variables';
import type { Pane } from './view';

/** A client that moves its focus, or resizes a split, takes several frames to do it. It is looked at after this long. */
const CLIENTS_SETTLE_MS = 60;

function announce(server: TmuxServer, name: string, pane: Pane | undefined, variables: Record<string, string>): void {
  if (pane)
    server.events.emit('hook', {
      name,
      pane,
      variables: { ...sessionEvent(name, pane.session).variables, ...variables },
    });
}

export function announceOfPane(server: TmuxServer, name: string, pane: Pane | undefined): void {
  if (pane) announce(server, name, pane, { hook_pane: pane.id, hook_window: pane.window.id });
}

/** A global `remain-on-exit` is only for the panes that tmux's commands have started. */
function shouldRemain(server: TmuxServer, pane: Pane, status: number | null): boolean {
  const isOwn = server.stateOf(pane).command !== undefined;
  const local = pane.note.options['remain-on-exit'] ?? pane.window.note.options['remain-on-exit'];
  const choice = isOwn ? server.options.get('remain-on-exit', pane) : local;
  return choice === 'on' || (choice === 'failed' && status !== 0);
}

export function watchPanes(server: TmuxServer): void {
  const { sessions, endings, log } = server.services;
  const paneOf = (process: Session) => {
    const pane = server.view.pane(process.id);
    return pane?.process === process ? pane : undefined;
  };
  endings.shouldRemain = (process, status) => {
    let remains = false;
    logFaults(log, 'the exit of a pane', () => {
      const pane = paneOf(process);
      remains = pane !== undefined && shouldRemain(server, pane, status);
      if (!remains) announceOfPane(server, 'pane-exited', pane);
    });
    return remains;
  };
  endings.events.on('remains', (process) =>
    logFaults(log, 'the death of a pane', () => {
      const pane = paneOf(process);
      const notice = stripControls(expand(server, server.options.get('remain-on-exit-format', pane), { pane }));
      if (notice) process.print(`\x1b[m\x1b[r\x1b[${process.model.size.rows}H\n${notice}\x1b[?25l`);
      announceOfPane(server, 'pane-died', pane);
      server.touch();
      server.settle();
    }),
  );
  const watch = (process: Session) =>
    process.events
      .on('title', () => announceOfPane(server, 'pane-title-changed', server.settled.pane(process.id)))
      .on(
        'raised',
        ({ kind }) => kind === 'bell' && announceOfPane(server, 'alert-bell', server.settled.pane(process.id)),
      );
  for (const process of sessions.all()) watch(process);
  sessions.events.on('added', watch);
}

export function watchClients(server: TmuxServer): void {
  const { sessions, lifecycle, log } = server.services;
  type Seen = Map<object, { client: TmuxClient; pane: Pane | undefined }>;
  const look = (): Seen =>
    new Map(
      server.clients.map((client) => [client.attachment.peer, { client, pane: server.view.pane(client.process.id) }]),
    );
  let before: Seen = look();

  const compare = (now: Seen) => {
    for (const [link, { client, pane }] of now) {
      const old = before.get(link);
      const variables = { hook_client: client.name };
      if (old?.pane?.session.id !== pane?.session.id) announce(server, 'client-session-changed', pane, variables);
      if (old?.pane && old.pane.session.id !== pane?.session.id) earlierSessions.set(link, old.pane.session.id);
      if (!old) announce(server, 'client-attached', pane, variables);
      if (old?.pane?.id === pane?.id) continue;
      announceOfPane(server, 'pane-focus-out', old?.pane);
      announceOfPane(server, 'pane-focus-in', pane);
    }
    for (const [link, { client, pane }] of before) {
      if (!now.has(link)) announce(server, 'client-detached', pane, { hook_client: client.name });
    }
  };
  /** A window takes the size that its client gives it, and hands its zoom over to that client. */
  const followWindow = ({ attachment, name }: TmuxClient, { window }: Pane) => {
    const size = server.shownSize(window);
    if (window.note.zoomed) attachment.peer.link.send('do', attachment.id, { action: 'zoom' });
    else if (!size || sameSize(size, window.note.size)) return;
    else {
      announce(server, 'window-resized', window.active, { hook_window: window.id });
      announce(server, 'client-resized', window.active, { hook_client: name });
    }
    Object.assign(window.note, { size: size ?? window.note.size, zoomed: undefined });
    server.touch();
    server.settle();
  };

  let timer: NodeJS.Timeout | undefined;
  const review = () => {
    timer = undefined;
    if (lifecycle.rules.frozen || lifecycle.rules.refusesSessions) return;
    const now = look();
    // Clients that come back after an upgrade have not attached anew.
    if (!lifecycle.reconnecting.clients || now.size <= before.size) compare(now);
    before = now;
    for (const { client, pane } of now.values()) if (pane && !client.attachment.readOnly) followWindow(client, pane);
  };
  sessions.events.on('change', () => {
    if (!timer)
      timer = setTimeout(() => logFaults(log, 'following clients for tmux', review), CLIENTS_SETTLE_MS).unref();
  });
}
