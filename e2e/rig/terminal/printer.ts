// A session whose program prints exactly the bytes that a test gives it.
import { existsSync, readFileSync } from 'node:fs';
import { SEND } from '../../../protocol/script';
import type { Machine } from '../machine';
import { need } from '../need';
import { until } from '../wait';
import type { TestClient } from '../wire/test-client';

/** The answer to its own query, `ESC [ 0 n`, shows that the daemon has read all that came before. No client sees it. */
const PROGRAM = `stty raw -echo; : >"$1"
while read -r file; do
  cat "$file"; printf '\\033[5n'
  IFS= read -rd n answers; printf %s "$answers" >"$file.part"; mv "$file.part" "$file.answers"
done`;

/** Output of this many bytes that the daemon takes in one piece, and does not emulate. */
export function opaque(length: number): string {
  return `\x1b_${'x'.repeat(length - 4)}\x1b\\`;
}

export async function startPrinter(machine: Machine, client: TestClient) {
  const ready = machine.site.freshPath('ready');
  const { id, pid } = await client.create([need('bash'), '-c', PROGRAM, 'printer', ready]);
  await until(() => existsSync(ready), 'the printer to start');
  return {
    id,
    pid,
    /** Resolves once the daemon has read the text, with the answers to the queries in it. */
    async print(text: string): Promise<string> {
      const file = machine.write(machine.site.freshPath('printed'), text);
      await client.call(SEND, { session: id, text: `${file}\n` });
      await until(() => existsSync(`${file}.answers`), 'the daemon to read what was printed');
      return readFileSync(`${file}.answers`, 'utf8').slice(0, -'\x1b[0'.length);
    },
  };
}
