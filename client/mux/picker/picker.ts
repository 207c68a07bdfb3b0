// `Ctrl-\ s`: lists the sessions of every host over the whole terminal, and goes to the one that is chosen.
import { messageOf } from '../../../protocol/failure';
import type { Size } from '../../../protocol/fields';
import type { Screen } from '../../../protocol/screen';
import { within } from '../../../protocol/wait';
import { launchFor } from '../../core/environment';
import { ANSWER_MS, type CommandContext } from '../command-context';
import { askToInstall } from '../install-prompt';
import { LineEditor } from '../line-editor';
import { lineOverlay, type Overlay, type Panel } from '../overlays/overlay';
import { askToKill, askToKillWorkspace, askToRename, askToRenameWorkspace } from '../session-prompts';
import { noticeBar } from '../styles';
import { type Item, itemsFor, type SessionItem, sessionItems } from './items';
import { drawPicker, shareRows } from './picture';
import { Preview } from './preview';
import { type Source, Sources } from './sources';

/** Rows to move by. */
const MOVES: Record<string, (page: number) => number> = {
  Down: () => 1,
  'C-n': () => 1,
  Tab: () => 1,
  Up: () => -1,
  'C-p': () => -1,
  PageDown: (page) => page,
  PageUp: (page) => -page,
  End: () => Infinity,
  Home: () => -Infinity,
};

class Picker implements Overlay {
  readonly transient = true;
  readonly takesText = true;
  private readonly editor = new LineEditor('', () => this.close());
  private readonly preview: Preview;
  private readonly openedAt = Date.now();
  /** The key of the item that the user moved to. It stays selected as the list changes. Undefined is the best match, or the most urgent session. */
  private chosen: string | undefined;
  private top = 0;
  private listRows = 1;
  /** The host whose ssh prompts are shown, because the user has chosen to log in to it. */
  private login: Source | undefined;
  private open = true;

  constructor(
    private readonly context: CommandContext,
    private readonly sources: Sources,
  ) {
    this.preview = new Preview(() => context.display.invalidate());
  }

  closed(): void {
    this.open = false;
    this.preview.close();
    this.sources.close();
  }

  press(key: string): Promise<void> | undefined {
    const { question } = this;
    if (question) question.press?.(key);
    else if (key === 'Enter' || key === 'C-j') return this.enter();
    else if (key === 'C-r' || key === 'C-x') this.change(key === 'C-r' ? 'rename' : 'kill');
    else if (Object.hasOwn(MOVES, key)) this.scroll(MOVES[key]?.(this.listRows) ?? 0);
    else {
      const before = this.editor.text;
      this.editor.press(key);
      if (this.editor.text !== before) this.chosen = undefined;
    }
    return undefined;
  }

  scroll(rows: number): void {
    const { items, selected } = this.list();
    this.chosen = items[Math.max(0, Math.min(selected + rows, items.length - 1))]?.key;
  }

  panel(width: number): Panel {
    return this.question?.panel?.(width) ?? { lines: [] };
  }

  picture(size: Size): Pick<Screen, 'lines' | 'cursor'> {
    const { sessions, items, selected } = this.list();
    const { listRows, previewRows } = shareRows(size, itemsFor('', sessions, []).length + this.sources.all.length);
    const item = items[selected];
    this.listRows = listRows;
    this.top = Math.max(0, Math.min(Math.max(this.top, selected - listRows + 1), selected, items.length - listRows));
    const previewed = item?.kind === 'session' && previewRows > 0 ? item : undefined;
    this.preview.show(previewed, { cols: size.cols, rows: Math.max(previewRows, 1) });
    const { top, editor, preview } = this;
    const view = { query: editor.text, items, selected, top, sessions, listRows, preview: preview.lines };
    return drawPicker({ ...view, now: Date.now() }, size);
  }

  private get question(): Overlay | undefined {
    const { question, sshMessages } = this.login?.host ?? {};
    return question && lineOverlay(question, noticeBar, sshMessages);
  }

  private list(): { sessions: SessionItem[]; items: Item[]; selected: number } {
    const { sources } = this;
    const { ui, place, readOnly } = this.context;
    const held = ({ host }: Source) =>
      ui.tiles.flatMap((tile) => (tile.host === host && !tile.ending && tile.session) || []);
    const sessions = sessionItems(sources.all, held, {
      currentId: ui.focused?.session?.id,
      hidden: place?.inside ?? [],
    });
    const items = itemsFor(this.editor.text, sessions, sources.all, { mayCreate: !readOnly });
    const at = (wanted: string | undefined) => items.findIndex(({ key }) => key === wanted);
    const best = this.editor.text.trim() ? 0 : at(sessions[0]?.key);
    return { sessions, items, selected: at(this.chosen) >= 0 ? at(this.chosen) : Math.max(best, 0) };
  }

  private get selection(): Item | undefined {
    const { items, selected } = this.list();
    return items[selected];
  }

  private close(): void {
    this.context.ui.close((overlay) => overlay === this);
  }

  /** Waits briefly for the hosts' lists. Otherwise a fast typist could recreate a session, or get a worse match. */
  private async enter(): Promise<void> {
    const { sources } = this;
    const isAwaited = ({ pending, host }: Source) =>
      pending && (host.live || !/session|workspace/.test(this.selection?.kind ?? ''));
    const settled = sources.answered.until(() => this.chosen || !sources.all.some(isAwaited));
    await within(Math.max(this.openedAt + ANSWER_MS - Date.now(), 0), settled);
    const item = this.open ? this.selection : undefined;
    try {
      if (item) this.choose(item);
    } catch (error) {
      this.context.notice(messageOf(error));
    }
  }

  private choose(item: Item): void {
    const { ui, tiles, hosts } = this.context;
    if (item.kind === 'host') {
      const { source } = item;
      const logIn = () => this.sources.logIn(source);
      this.login = source;
      if (!source.failure || !askToInstall(this.context, source.host.resolved, source.failure, logIn)) logIn();
      return;
    }
    this.close();
    const { destination } = item.kind === 'create' ? item : item.source;
    const host = hosts.reachToWork(destination, { start: item.kind === 'create' || 'saved' });
    const window =
      item.kind === 'session' && !item.matched && !item.attention && host.workspaces.placeOf(item.id)?.window;
    const byName = { name: item.name, orWorkspace: true, launch: launchFor(host.target) };
    // A window reopens at its last focused tile, unless the query or attention points to one of its sessions.
    if (window) tiles.turnToAny(host, [window], window.active, this.context);
    else if (item.kind === 'session') tiles.turnTo(host, item);
    else if (item.kind === 'workspace') ui.focus(tiles.add(host, { ...byName, create: 'restored' }));
    else if (host === ui.focused?.host) tiles.addSibling(ui.focused, { name: item.name });
    else ui.focus(tiles.add(host, { ...byName, orWorkspace: false, create: 'missing' }));
  }

  private change(how: 'rename' | 'kill'): void {
    const { context, selection: item } = this;
    if (item?.kind !== 'session' && item?.kind !== 'workspace') return;
    const { host } = item.source;
    this.chosen = item.key;
    if (item.kind === 'workspace')
      (how === 'kill' ? askToKillWorkspace : askToRenameWorkspace)(context, { ...item, host });
    else if (how === 'kill') askToKill(context, { ...item, host });
    else if (!item.ended) askToRename(context, { ...item, host });
  }
}

export function openPicker(context: CommandContext): void {
  const { ui, tiles } = context;
  let remembered: ReturnType<typeof tiles.store.entries> = [];
  try {
    remembered = tiles.store.entries();
  } catch (error) {
    context.notice(messageOf(error));
  }
  context.sources ??= new Sources(context);
  context.sources.open(remembered);
  ui.open(new Picker(context, context.sources));
}
