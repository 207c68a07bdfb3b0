// The commands for paste buffers.
import { createReadStream } from 'node:fs';
import { appendFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { concat, toBytes } from '../../../protocol/bytes';
import { Failure, messageOf } from '../../../protocol/failure';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import type { Call, Command } from '../call';
import type { TmuxServer } from '../model/server';
import type { PasteBuffer } from '../state';
import { callerFolder } from './launch';

/** All buffers together, and a file that is read. One paste of this size fits a program's unread input. */
export const BUFFERS_BYTES_MAX = 16 * 1024 * 1024;
export const BUFFERS_MAX = 10_000;

/** In the words of the C library, which scripts match. */
function fileFailure(path: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
  return tmuxFailure(`${path}: ${cause.charAt(0).toUpperCase()}${cause.slice(1)}`);
}

/** `-` is the caller's stdin. */
export async function readInput(call: Call, name: string): Promise<Uint8Array> {
  if (name === '-' && !call.caller.stdin) throw tmuxFailure('-: Bad file descriptor');
  if (name === '-') return call.caller.stdin as Uint8Array;
  const path = resolve(callerFolder(call, call.known), name);
  try {
    const data = concat(await createReadStream(path, { end: BUFFERS_BYTES_MAX }).toArray());
    if (data.length > BUFFERS_BYTES_MAX) throw tmuxFailure(`${path}: larger than ${BUFFERS_BYTES_MAX >> 20} MB`);
    return data;
  } catch (error) {
    throw fileFailure(path, error);
  }
}

/** Without a name, the buffer is automatic, and the oldest of those make room for it. Empty data sets nothing. */
export function storeBuffer({ state, options }: TmuxServer, name: string | undefined, data: Uint8Array): void {
  if (name === '') throw tmuxFailure('empty buffer name');
  if (data.length === 0) return;
  const isTaken = (wanted: string) => state.buffers.some((buffer) => buffer.name === wanted);
  while (name === undefined && isTaken(`buffer${state.nextBuffer}`)) state.nextBuffer++;
  const added = {
    name: name ?? `buffer${state.nextBuffer++}`,
    data,
    automatic: name === undefined,
    createdAt: Date.now(),
  };
  const buffers = [added, ...state.buffers.filter((buffer) => buffer.name !== added.name)];
  const isOver = () =>
    buffers.length > BUFFERS_MAX || buffers.reduce((total, each) => total + each.data.length, 0) > BUFFERS_BYTES_MAX;
  const older = buffers.filter((buffer) => buffer.automatic && buffer !== added);
  while (older.length > 0 && (isOver() || (added.automatic && older.length >= Number(options.get('buffer-limit'))))) {
    buffers.splice(buffers.indexOf(older.pop() as PasteBuffer), 1);
  }
  if (isOver())
    throw tmuxFailure(`there is room for ${BUFFERS_MAX} buffers of ${BUFFERS_BYTES_MAX >> 20} MB in all; delete some`);
  state.buffers = buffers;
}

/** The buffer that `-b` names, or else the newest. */
export function chosenBuffer({ server, flags }: Call): PasteBuffer | undefined {
  const name = flags.get('b');
  return server.state.buffers.find((buffer) => name === undefined || buffer.name === name);
}

export function requireBuffer(call: Call): PasteBuffer {
  const buffer = chosenBuffer(call);
  if (buffer) return buffer;
  throw tmuxFailure(call.flags.has('b') ? `no buffer ${call.flags.get('b')}` : 'no buffers');
}

export function deleteBuffer({ state }: TmuxServer, buffer: PasteBuffer): void {
  state.buffers = state.buffers.filter((each) => each !== buffer);
}

/** For `-w`. The client applies its own rules for the clipboard. */
function copyToClient(call: Call, data: Uint8Array): void {
  if (call.flags.has('w'))
    call.client('t')?.attachment.copy(toBytes(`\x1b]52;c;${Buffer.from(data).toString('base64')}\x07`));
}

function existingBuffer(call: Call): PasteBuffer {
  const buffer = chosenBuffer(call);
  if (buffer) return buffer;
  throw tmuxFailure(call.flags.has('b') ? `unknown buffer: ${call.flags.get('b')}` : 'no buffer');
}

function setBuffer(call: Call): void {
  const { flags, server } = call;
  const [newName, [text]] = [flags.get('n'), flags.operands];
  if (newName !== undefined) {
    const buffer = existingBuffer(call);
    if (!newName) throw tmuxFailure('new name is empty');
    if (server.state.buffers.some(({ name }) => name === newName))
      throw tmuxFailure(`buffer ${newName} already exists`);
    Object.assign(buffer, { name: newName, automatic: false });
    return;
  }
  if (text === undefined) throw tmuxFailure('no data specified');
  const earlier = flags.has('a') && flags.has('b') ? chosenBuffer(call) : undefined;
  const data = concat([...(earlier ? [earlier.data] : []), toBytes(text)]);
  storeBuffer(server, flags.get('b'), data);
  copyToClient(call, data);
}

async function pathOperand(call: Call): Promise<string> {
  return call.expand(call.flags.operands[0] ?? '', { pane: call.known });
}

export const BUFFER_COMMANDS: Command[] = [
  {
    name: 'set-buffer',
    flags: 'ab:t:n:w',
    operands: [0, 1],
    usage: '[-aw] [-b buffer-name] [-n new-buffer-name] [-t target-client] data',
    run: setBuffer,
  },
  {
    name: 'load-buffer',
    flags: 'b:t:w',
    operands: [1, 1],
    usage: '[-w] [-b buffer-name] [-t target-client] path',
    waits: true,
    async run(call) {
      const data = await readInput(call, await pathOperand(call));
      storeBuffer(call.server, call.flags.get('b'), data);
      copyToClient(call, data);
    },
  },
  {
    name: 'show-buffer',
    flags: 'b:',
    usage: '[-b buffer-name]',
    stateless: true,
    run: (call) => call.caller.write('stdout', requireBuffer(call).data),
  },
  {
    name: 'save-buffer',
    flags: 'ab:',
    operands: [1, 1],
    usage: '[-a] [-b buffer-name] path',
    stateless: true,
    waits: true,
    async run(call) {
      const [{ data }, name] = [requireBuffer(call), await pathOperand(call)];
      if (name === '-') return call.caller.write('stdout', data);
      const path = resolve(callerFolder(call, call.known), name);
      await (call.flags.has('a') ? appendFile : writeFile)(path, data).catch((error) =>
        Promise.reject(fileFailure(path, error)),
      );
    },
  },
  {
    name: 'delete-buffer',
    flags: 'b:',
    usage: '[-b buffer-name]',
    run: (call) => deleteBuffer(call.server, existingBuffer(call)),
  },
  {
    name: 'list-buffers',
    flags: 'F:f:',
    usage: '[-F format] [-f filter]',
    stateless: true,
    run: (call) =>
      call.list(
        call.server.state.buffers.map((buffer) => ({ buffer })),
        '#{buffer_name}: #{buffer_size} bytes: "#{buffer_sample}"',
      ),
  },
];
