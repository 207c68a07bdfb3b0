// The commands that type into a pane, and those that read it.
import { isDeepStrictEqual } from 'node:util';
import { concat, toBytes, toText } from '../../../protocol/bytes';
import { MESSAGE_MAX } from '../../../protocol/limits';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { encodeKey } from '../../../terminal/input/encode';
import { PASTE_END, PASTE_START } from '../../../terminal/input/paste';
import { MODE } from '../../../terminal/state/state';
import { INPUT_BACKLOG_MAX } from '../../session/session';
import { runInTurn, runSteps } from '../../time-slicer';
import type { Call, Command } from '../call';
import { octal } from '../model/quoting';
import { pipes } from '../model/variables';
import type { Pane } from '../model/view';
import { chosenBuffer, deleteBuffer, readInput, requireBuffer, storeBuffer } from './buffers';
import { EMPTY_PANE, startShell, wholeNumber } from './launch';

/** Output that a `pipe-pane` command has yet to read. Past this its pipe is closed, since no reader slows a pane. */
export const PIPE_BACKLOG_MAX = 16 * 1024 * 1024;

/** The words that tmux takes for keys. Any other word is text, even one that mux's own settings take for a key. */
const KEY_NAME =
  /^(?:\^.|(?:[CMS]-)+.|(?:[CMS]-)*(?:F(?:[1-9]|1[0-2])|IC|Insert|DC|Delete|Home|End|[NP]Page|Page(?:Down|Up)|Pg(?:Dn|Up)|B?Tab|B?Space|Enter|Escape|Up|Down|Left|Right|KP(?:[-/*+.\d]|Enter)))$/isu;

function checkTakesInput({ server }: Call, pane: Pane): void {
  if (server.deathOf(pane)) throw tmuxFailure('target pane has exited');
  if (server.stateOf(pane).inputOff)
    throw tmuxFailure(`pane ${pane.id} takes no input; \`select-pane -e\` turns that on`);
}

function type({ process }: Pane, bytes: Uint8Array): void {
  process.clients.closePaste();
  process.write(bytes, 'script');
}

function keyBytes({ flags }: Call, { process }: Pane, word: string): Uint8Array {
  if (flags.has('H')) {
    if (!/^(0x)?[\da-f]{1,2}$/i.test(word)) throw tmuxFailure(`invalid hex key: ${word}`);
    return Uint8Array.of(Number.parseInt(word, 16));
  }
  if (flags.has('l')) return toBytes(word);
  if (/^0x[\da-f]{1,5}$/i.test(word)) return toBytes(String.fromCodePoint(Number(word)));
  return toBytes((KEY_NAME.test(word) && encodeKey(word, process.model.state.isOn(MODE.cursorKeys))) || word);
}

function sendKeys(call: Call): void {
  const { flags, server } = call;
  const pane = call.pane();
  if (flags.has('X')) throw tmuxFailure('not in a mode');
  const times = wholeNumber(call.expandNow(flags.get('N') ?? '1', { pane }), 'repeat count', 1, INPUT_BACKLOG_MAX);
  if (flags.has('R')) pane.process.print('\x1b[!p\x1b[H\x1b[2J');
  if (flags.operands.length === 0) return;
  checkTakesInput(call, pane);
  const follows = (each: Pane) =>
    server.options.isOn('synchronize-panes', each) && !server.deathOf(each) && !server.stateOf(each).inputOff;
  for (const each of follows(pane) && !server.isZoomed(pane.window) ? pane.window.panes.filter(follows) : [pane]) {
    const once = concat(flags.operands.map((word) => keyBytes(call, each, word)));
    if (once.length * times > INPUT_BACKLOG_MAX) throw tmuxFailure('repeat count too large');
    if (once.length > 0) type(each, Buffer.alloc(once.length * times, once));
  }
}

function pasteBuffer(call: Call): void {
  const { flags, server } = call;
  const pane = call.pane();
  if (!flags.has('b') && !chosenBuffer(call)) throw tmuxFailure('no buffers');
  const buffer = requireBuffer(call);
  checkTakesInput(call, pane);
  const separator = Buffer.from(flags.get('s') ?? (flags.has('r') ? '\n' : '\r')).toString('latin1');
  const lines = Buffer.from(buffer.data).toString('latin1').split('\n');
  if (lines.length * separator.length > INPUT_BACKLOG_MAX) throw tmuxFailure('separator too long for this buffer');
  const text = Buffer.from(lines.join(separator), 'latin1');
  type(pane, flags.has('p') && pane.process.model.pasteMode ? concat([PASTE_START, text, PASTE_END]) : text);
  if (flags.has('d')) deleteBuffer(server, buffer);
}

/** For `-I`: shows the caller's stdin in an empty pane. */
export async function showInput(call: Call, pane: Pane): Promise<void> {
  if (!isDeepStrictEqual(call.server.stateOf(pane).command, EMPTY_PANE)) throw tmuxFailure('pane is not empty');
  const text = toText(await readInput(call, '-')).replaceAll('\n', '\r\n');
  for (const [piece] of text.matchAll(/.{1,16384}/gsu)) {
    await pane.process.access.whenReady();
    await runInTurn(() => pane.process.ended || pane.process.print(piece));
  }
}

/** Row 0 is the top of the screen, and history has the rows below 0. */
async function capturePane(call: Call): Promise<void> {
  const { flags, server, caller } = call;
  const { process } = call.pane();
  const { model } = process;
  if (flags.has('a') && !flags.has('q'))
    throw tmuxFailure(
      model.state.alternate ? 'mux cannot capture the screen behind the alternate one' : 'no alternate screen',
    );
  await process.access.whenReady();
  process.markUsed();
  const [history, { rows }] = [model.history(), model.size];
  const rowAt = (text = '', whole: number, usual: number) =>
    text === '-' ? whole : /^[-+]?\d+$/.test(text) ? Number(text) : usual;
  const ends = [rowAt(flags.get('S'), -Infinity, 0), rowAt(flags.get('E'), rows - 1, rows - 1)];
  const [top, bottom] = [Math.min(...ends, rows - 1), Math.min(Math.max(...ends), rows - 1)];
  const from = top < 0 && history.rows > 0 ? history.lineStart(Math.max(history.end + top, history.first)) : undefined;
  const read = await runSteps(
    model.readLines({ ansi: flags.has('e'), from, charactersMax: MESSAGE_MAX }),
    caller.signal,
  );
  if (!read) throw tmuxFailure(`the history is more than ${MESSAGE_MAX >> 20} MB; ask for its end with -S`);
  const [screenAt, wrapped] = [read.lines.length - rows, new Set(read.wrapped)];
  const first = Math.max(screenAt + top, 0);
  const pieces = read.lines.slice(first, Math.max(screenAt + bottom, 0) + 1).map((line, at) => {
    const shown = flags.has('C')
      ? line.replace(/[\x1b\\]/g, (character) => (character === '\\' ? '\\\\' : `\\${octal(character)}`))
      : line;
    if (flags.has('J') && wrapped.has(first + at + 1)) return shown;
    return `${flags.has('J') || flags.has('N') ? shown : shown.replace(/(?<! ) +$/, '')}\n`;
  });
  const text = flags.has('a') || flags.has('P') ? '' : pieces.join('');
  if (flags.has('p')) return caller.write('stdout', text.endsWith('\n') ? text : `${text}\n`);
  storeBuffer(server, flags.get('b'), toBytes(text));
  server.touch();
  call.settle();
}

async function pipePane(call: Call): Promise<void> {
  const { flags, server } = call;
  const pane = call.pane();
  const { process } = pane;
  const { log, lifecycle } = server.services;
  const line = await call.expand(flags.operands[0] ?? '', { pane }, { time: true });
  const earlier = pipes.get(process.id);
  earlier?.close();
  if (!line || (earlier && flags.has('o'))) return;
  if (server.deathOf(pane) || process.ended) throw tmuxFailure('target pane has exited');
  const [reads, types] = [flags.has('O') || !flags.has('I'), flags.has('I')];
  const child = startShell(call, line, pane, [reads ? 'pipe' : 'ignore', types ? 'pipe' : 'ignore', 'ignore']);
  const copy = (bytes: Uint8Array) => {
    if ((child.stdin?.writableLength ?? 0) < PIPE_BACKLOG_MAX) return void child.stdin?.write(Buffer.from(bytes));
    log.note(`tmux: the pipe of pane ${pane.id} was closed, since its command is ${PIPE_BACKLOG_MAX >> 20} MB behind`);
    close();
  };
  const closeIfRetired = () => lifecycle.phase === 'retired' && close();
  const pipe = { close };
  function close() {
    if (pipes.get(process.id) === pipe) pipes.delete(process.id);
    process.events.off('output', copy).off('exit', close);
    lifecycle.events.off('change', closeIfRetired);
    child.stdin?.end();
    child.stdout?.destroy();
    child.unref();
  }
  pipes.set(process.id, pipe);
  if (call.caller.started.includes(process)) copy(process.log.between(0, process.log.end));
  process.events.on('output', copy).on('exit', close);
  lifecycle.events.setMaxListeners(0).on('change', closeIfRetired);
  child.on('error', close).on('close', close);
  child.stdin?.on('error', close);
  child.stdout?.on('data', (bytes: Buffer) =>
    process.pty.queued + bytes.length > INPUT_BACKLOG_MAX ? close() : type(pane, bytes),
  );
}

export const TERMINAL_COMMANDS: Command[] = [
  {
    name: 'send-keys',
    flags: 'FHlN:Rt:X',
    operands: [0, Infinity],
    usage: '[-FHlR] [-N repeat-count] [-t target-pane] key ...',
    stateless: true,
    neverGuesses: true,
    run: sendKeys,
  },
  {
    name: 'paste-buffer',
    flags: 'db:prs:t:',
    usage: '[-dpr] [-s separator] [-b buffer-name] [-t target-pane]',
    neverGuesses: true,
    run: pasteBuffer,
  },
  {
    name: 'capture-pane',
    flags: 'ab:CeE:JNpPqS:t:',
    usage: '[-aCeJNpPq] [-b buffer-name] [-E end-line] [-S start-line] [-t target-pane]',
    stateless: true,
    run: capturePane,
  },
  {
    name: 'clear-history',
    flags: 't:',
    usage: '[-t target-pane]',
    stateless: true,
    neverGuesses: true,
    run: (call) => call.pane().process.print('\x1b[3J'),
  },
  {
    name: 'pipe-pane',
    flags: 'IOot:',
    operands: [0, 1],
    usage: '[-IOo] [-t target-pane] [shell-command]',
    stateless: true,
    run: pipePane,
  },
];
