// Work at the largest sizes that docs/limits.md allows, and the longest that each holds the daemon's event loop.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CHECKOUT, dial, foregroundDaemon, readToEnd, type World } from '../../e2e/rig';
import { range } from '../../e2e/rig/edges';
import { opaque, startPrinter } from '../../e2e/rig/terminal/printer';
import { NO_VIEW, STREAM, TestClient } from '../../e2e/rig/wire/test-client';
import { DIRECTORY } from '../../protocol/directory';
import { ATTACHMENTS_MAX, CLIPBOARD_MAX, SIZE_MAX } from '../../protocol/limits';
import { HISTORY, KILL, STATUS } from '../../protocol/requests';
import { CAPTURE, RUN, SEND } from '../../protocol/script';
import { RUN_OUTPUT_MAX } from '../../server/script/transcript';
import { SESSIONS_MAX } from '../../server/session/sessions';
import { STRING_MAX } from '../../terminal/limits';

const HISTORY_LINES = 100_000;
const WIDE = { ...STREAM, cols: 200, rows: 50 };

/** Runs one piece of work, and reports the longest delay during it. */
type Step = (name: string, work: () => Promise<unknown>) => Promise<void>;
type Workload = (world: World, client: TestClient, step: Step) => Promise<void>;

type View = Awaited<ReturnType<TestClient['attach']>>;

/** Resizes as a window drag does, for a second. Resolves once the session has the last size. */
async function drag(client: TestClient, { attachment }: View, id: string, from: { cols: number; rows: number }) {
  const widths = range(60).map((at) => from.cols - 1 - at);
  for (const cols of widths) {
    attachment.setView({ ...STREAM, ...from, cols });
    await sleep(16);
  }
  while ((await client.session(id))?.cols !== widths.at(-1)) await sleep(16);
}

const colouredLine = (at: number) =>
  `${range(20)
    .map((word) => `\x1b[3${(at + word) % 8}m${String(at * word).padEnd(9, 'x')}`)
    .join('')}\x1b[m\r\n`;

export const WORKLOADS: Record<string, Workload> = {
  async history(world, client, step) {
    const { id: session, print } = await startPrinter(world, client);
    const view = await client.attach(session, WIDE);
    await step('Printing 100,000 wide, coloured lines', () => print(range(HISTORY_LINES).map(colouredLine).join('')));
    await step('Attaching to them', async () => (await client.attach(session, WIDE)).attachment.detach());
    await step('Dragging the window', () => drag(client, view, session, WIDE));
    await step('Capturing them', () => client.call(CAPTURE, { session, history: true }));
    await step('Reading a page for copy mode', () => client.call(HISTORY, { session, maxBytes: 1 << 30 }));
  },

  async line(world, client, step) {
    const { id, print } = await startPrinter(world, client);
    const view = await client.attach(id, WIDE);
    await step('Printing a line of 2 MB', () => print('{"key":"value"},'.repeat(128 * 1024)));
    await step('Dragging the window after it', () => drag(client, view, id, WIDE));
  },

  async screen(world, client, step) {
    const { id: session, print } = await startPrinter(world, client);
    for (const size of [
      { ...STREAM, cols: 500, rows: 150 },
      { ...STREAM, cols: SIZE_MAX, rows: SIZE_MAX },
    ]) {
      const name = `a screen of ${size.cols} by ${size.rows}`;
      const view = await client.attach(session, size);
      await step(`Filling ${name}`, () => print(`${'word '.repeat(size.cols / 5 - 1)}\r\n`.repeat(size.rows)));
      for (const kind of ['stream', 'screen'] as const) {
        await step(`Attaching to it, with a view of kind ${kind}`, async () => {
          const other = await client.attach(session, { ...size, kind }, { readOnly: true });
          await client.call(CAPTURE, { session });
          other.attachment.detach();
        });
      }
      await step('Dragging that window', () => drag(client, view, session, size));
      view.attachment.detach();
    }
  },

  async string(world, client, step) {
    const { id, print } = await startPrinter(world, client);
    await client.attach(id);
    await step('Printing an image of 32 MiB', () => print(opaque(STRING_MAX)));
    await step('A clipboard write of 32 MiB', async () => {
      await print(`\x1b]52;c;${'A'.repeat(CLIPBOARD_MAX - 8)}\x07`);
      await client.call(STATUS, {});
    });
  },

  async script(_world, client, step) {
    const { id: session } = await client.create(['bash']);
    const command = `yes $'\\e[31mwarning\\e[m: unused variable' | head -c ${RUN_OUTPUT_MAX}`;
    await step('A run that prints 8 MiB', () => client.call(RUN, { session, command }));
    const reader = await client.create(['sh', '-c', 'stty raw -echo; cat >/dev/null']);
    await step('Sending 4 Mi characters', () => client.call(SEND, { session: reader.id, text: 'é'.repeat(4 << 20) }));
  },

  async attachments(world, client, step) {
    const { id, print } = await startPrinter(world, client);
    await print(range(1000).map(colouredLine).join(''));
    await step('1,024 attachments to one session', () =>
      Promise.all(range(ATTACHMENTS_MAX).map(() => client.attach(id, STREAM, { readOnly: true }))),
    );
    await step('Printing to them all', () => print(range(100).map(colouredLine).join('')));
    await step('Losing them all', async () => {
      client.cut();
      await (await TestClient.connect(world)).attach(id, NO_VIEW);
    });
  },

  async sessions(_world, client, step) {
    const watching = new AbortController();
    client.call(DIRECTORY, { scope: 'activity' }, { signal: watching.signal }).catch(() => {});
    await step('Creating 2,000 sessions, while a client watches the list', async () => {
      for (const _ of range(SESSIONS_MAX)) await client.create();
    });
    watching.abort();
    await step('Listing them', () => client.call(STATUS, {}));
    await step('Ending them', () =>
      Promise.all(range(SESSIONS_MAX).map((at) => client.call(KILL, { session: String(at) }))),
    );
  },
};

/** Prints a line for each step of the workload. */
export async function measureDelays(world: World, workload: Workload): Promise<void> {
  const socket = world.site.freshPath('delays');
  world.write('.config/mux/settings.yaml', `history: ${HISTORY_LINES}\n`);
  world.env.NODE_OPTIONS = `--require ${join(CHECKOUT, 'bench/soak/delay-preload.cjs')}`;
  world.env.SOAK_DELAY_SOCKET = socket;
  await foregroundDaemon(world);
  const longestDelay = async () => Number(await readToEnd(await dial(socket)));
  await workload(world, await TestClient.connect(world), async (name, work) => {
    await longestDelay();
    const began = performance.now();
    await work();
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    // What a daemon does just afterwards, such as catching up, counts too.
    await sleep(1500);
    console.log(`${(await longestDelay()).toFixed(0).padStart(5)} ms  ${name} (${seconds} s)`);
  });
}
