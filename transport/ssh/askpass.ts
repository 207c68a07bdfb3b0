// Both ends of SSH_ASKPASS: ssh runs a helper, which passes the question to the mux that owns the terminal.
import type { Socket } from 'node:net';
import { delimiter, dirname } from 'node:path';
import { programPath } from '../../machine/installation';
import { stripControls } from '../../protocol/text';
import { dialUnix } from '../unix';
import { openPrivateSocket } from './private-socket';

/**
 * Resolves with the answer, or with undefined to cancel the login. The prompt may have several lines. The signal aborts
 * when ssh stops waiting for the answer.
 */
export type Ask = (prompt: string, options: { secret: boolean; signal: AbortSignal }) => Promise<string | undefined>;

/** Characters of a question or an answer. ssh cuts its own at about 1,000. */
const TEXT_MAX = 64 * 1024;

/** From SSH_ASKPASS_PROMPT: `confirm` wants yes or no, and `none` wants no answer. Unset, it stands for `text`. */
type Kind = 'confirm' | 'none' | 'text';

export interface PromptHandler {
  ask: Ask;
  /** Shows an instruction that needs no answer, such as to touch a security key. The signal aborts once it is done. */
  notice(text: string, signal: AbortSignal): void;
}

export interface Askpass {
  /** What ssh needs in its environment. */
  env: NodeJS.ProcessEnv;
  close(): void;
}

/** Each side sends one message, ended by a NUL, which neither an argument nor a password can hold. */
function receive(socket: Socket): Promise<string | undefined> {
  return new Promise((resolve) => {
    let text = '';
    socket.on('error', () => {}).on('close', () => resolve(undefined));
    socket.setEncoding('utf8').on('data', (part: string) => {
      text += part;
      if (text.endsWith('\0')) resolve(text.slice(0, -1));
      else if (text.length > TEXT_MAX) socket.destroy();
    });
  });
}

/** Runs in the helper: sends the question to mux, and resolves with the answer. */
export async function relayQuestion(prompt: string): Promise<string | undefined> {
  const socket = await dialUnix(process.env.MUX_ASKPASS ?? '');
  socket.write(`${process.env.SSH_ASKPASS_PROMPT ?? 'text'}\n${prompt}\0`);
  return receive(socket).finally(() => socket.destroy());
}

async function serve(socket: Socket, { ask, notice }: PromptHandler): Promise<void> {
  const withdrawn = new AbortController();
  socket.on('close', () => withdrawn.abort());
  const question = await receive(socket);
  if (question === undefined) return;
  const [kind, ...lines] = question.split(/\r?\n/).map(stripControls) as [Kind, ...string[]];
  if (kind === 'none') return notice(lines.join(' '), withdrawn.signal);
  const prompt = lines.join('\n') + (kind === 'confirm' ? ' (yes/no) ' : '');
  // ssh does not say whether the answer is secret. Only its yes-or-no questions, as about a host key, are echoed.
  const answer = await ask(prompt, { secret: !/\(yes\/no|type 'yes'/.test(prompt), signal: withdrawn.signal });
  socket.end(answer === undefined ? '' : `${answer}\0`);
}

/** Runs in mux: listens for the helper's questions until `close` is called. */
export async function openAskpass(handler: PromptHandler): Promise<Askpass> {
  const { path, close } = await openPrivateSocket((socket) => serve(socket, handler));
  const env = {
    MUX_ASKPASS: path,
    SSH_ASKPASS: programPath('askpass'),
    SSH_ASKPASS_REQUIRE: 'force',
    // The helper runs the `node` on PATH, and the Node that runs mux may not be on it.
    PATH: [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter),
  };
  return { env, close };
}
