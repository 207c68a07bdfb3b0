// Matches a user's pattern without blocking this process: one that backtracks for too long moves to a worker thread.
import { once } from 'node:events';
import { createContext, Script } from 'node:vm';
import { messageOf, usageFailure } from '../../protocol/failure';

/** How long a match may block. An ordinary pattern takes under a millisecond for a screen. */
const INLINE_MS = 50;

const THREAD = `
const { parentPort, workerData: { pattern, text } } = require('node:worker_threads');
parentPort.postMessage(pattern.exec(text)?.slice());`;

type Found = (string | undefined)[] | undefined;

function compile(pattern: string | RegExp): RegExp {
  if (typeof pattern !== 'string') return new RegExp(pattern, pattern.flags.replace(/[gy]/g, ''));
  try {
    return new RegExp(pattern, 'm');
  } catch (error) {
    throw usageFailure(messageOf(error), 'write the pattern as JavaScript does');
  }
}

async function inThread(pattern: RegExp, text: string, signal: AbortSignal): Promise<Found> {
  const { Worker } = await import('node:worker_threads');
  const worker = new Worker(THREAD, { eval: true, execArgv: [], workerData: { pattern, text } });
  try {
    return (await once(worker, 'message', { signal }))[0];
  } finally {
    void worker.terminate();
  }
}

/** The function resolves with the match and its groups, or with undefined. */
export function matcher(source: string | RegExp): (text: string, signal: AbortSignal) => Promise<Found> {
  const pattern = compile(source);
  const script = new Script('pattern.exec(text)?.slice()');
  const context = createContext({ pattern, text: '' });
  return async (text, signal) => {
    try {
      context.text = text;
      return script.runInContext(context, { timeout: INLINE_MS });
    } catch (error) {
      if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      return inThread(pattern, text, signal);
    }
  };
}
