// Reads an access key from stdin, because other users could see one on a command line.
import { createInterface } from 'node:readline';
import { decodeUserText } from '../../machine/files';
import { asFailure, usageFailure } from '../../protocol/failure';
import { type Key, parseKey } from '../../protocol/key';
import { type Address, formatAddress } from '../../protocol/target';
import { checkSafeForKey } from '../../transport/network';

/** Reading stops after this many bytes. An access key has about 100. */
const INPUT_MAX = 64 * 1024;

/** Without an `output`, readline does not echo what is typed. Ctrl-C and Ctrl-D give an empty line. */
async function askUnseen(prompt: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(prompt);
  const line = await new Promise<string>((resolve) => lines.on('line', resolve).on('close', () => resolve('')));
  lines.close();
  process.stderr.write('\n');
  return line;
}

async function readPiped(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const part of process.stdin) {
    bytes = Buffer.concat([bytes, part]);
    if (bytes.length > INPUT_MAX) break;
  }
  return decodeUserText(bytes, 'stdin', usageFailure);
}

/** Refuses a key that could never be used at this address. */
export async function readKey(address: Address): Promise<Key> {
  const text = await (process.stdin.isTTY ? askUnseen(`Key for ${formatAddress(address)}: `) : readPiped());
  if (!text.trim()) throw usageFailure('no key was given', 'pass the line that `muxd listen` printed on stdin');
  try {
    const key = parseKey(text);
    checkSafeForKey(address, key.fingerprint);
    return key;
  } catch (error) {
    const { summary, advice } = asFailure(error);
    throw usageFailure(summary, advice);
  }
}
