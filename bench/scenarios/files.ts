// Uploads and downloads beside `scp`, and what a transfer costs typing.
import { randomBytes } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ARM_MS } from '../../client/core/laptop/consent';
import { Host, type Machine, need, PREFIX, type World } from '../../e2e/rig';
import { figure, medians, ms, type Row, race, type Scenario, speedRow, timed } from '../measure';
import { Probe } from '../probe';
import { OVER_SSH } from './network';

/** MUX_BENCH_MB sets another size, for a quick run. */
const MEGABYTES = Number(process.env.MUX_BENCH_MB || 1000);

/** Where Debian has it. `scp` runs it on the host. */
const SFTP_SERVER = '/usr/lib/openssh/sftp-server';

function randomFile(machine: Machine, megabytes: number): string {
  const path = machine.write('data.bin', '');
  for (let count = 0; count < megabytes; count++) appendFileSync(path, randomBytes(1_000_000));
  return path;
}

/** While mux shows a notice it paints the whole screen, which would repeat an earlier marker. */
async function clear(probe: Probe): Promise<void> {
  await probe.run('\x15clear');
  await probe.settle();
}

/** Resolves once the request can be accepted. */
async function offer(probe: Probe, file: string): Promise<void> {
  await clear(probe);
  await probe.ask(`mux download ${file}; echo status-$?\r`, 'dismisses');
  await sleep(ARM_MS + 100);
}

/** Resolves when only Enter is left to press. */
async function nameUpload(probe: Probe, file: string): Promise<void> {
  await clear(probe);
  await probe.ask(`${PREFIX}U`, 'upload to');
  probe.send(file);
  await probe.settle();
}

/** Times the action, and then removes what it has written. */
async function timedInto(path: string, action: () => Promise<unknown>): Promise<number> {
  const took = await timed(action);
  rmSync(path, { recursive: true });
  return took;
}

const throughput: Scenario = {
  name: 'files',
  async run(world: World) {
    // The two machines share a disk, so one file serves both directions.
    const host = await Host.start(world, { sshdConfig: `Subsystem sftp ${SFTP_SERVER}` });
    host.configure(`Port ${host.port}`);
    const file = randomFile(world, MEGABYTES);
    const copy = world.path('copy');
    const scp = (from: string, to: string) => () =>
      timedInto(copy, () =>
        world.ok([need('scp', 'openssh-client'), '-S', host.ssh, from, to], { timeoutMs: 120_000 }),
      );
    const download = (probe: Probe) => async () => {
      await offer(probe, file);
      return timedInto(join(world.home, 'Downloads'), () => probe.ask(`${PREFIX}\r`, 'status-0'));
    };
    const upload = (probe: Probe) => async () => {
      await nameUpload(probe, file);
      return timedInto(join(host.home, '.cache/mux/uploads'), () => probe.ask('\r', 'mux/uploads/'));
    };
    const direct = await Probe.shell(world, ['mux', '-s', 'direct', '--transport', 'wss', 'box']);
    const overSsh = await Probe.shell(world, OVER_SSH);
    const rows: Row[] = [];
    for (const [work, ours, theirs] of [
      ['`mux download`', download, scp(`box:${file}`, copy)],
      ['An upload', upload, scp(file, `box:${copy}`)],
    ] as const) {
      const [wss, ssh, peer] = await medians(3, ours(direct), ours(overSsh), theirs);
      rows.push(speedRow(`${work} of ${MEGABYTES} MB, on the direct link`, wss, '`scp`', peer));
      rows.push(speedRow('The same, staying on ssh', ssh, '`scp`', peer));
    }
    return rows;
  },
};

const typing: Scenario = {
  name: 'files-echo',
  async run(world) {
    const rttMs = 50;
    await Host.start(world, { rttMs, bytesPerSecond: 1_000_000 });
    world.writeSettings('predict: never\n');
    const file = randomFile(world, 30);
    const probe = await Probe.shell(world, OVER_SSH);
    const echoRow = async (work: string, keys: string): Promise<Row> => {
      probe.send(keys);
      await sleep(2000);
      // Each keystroke differs, since a row that is painted again repeats the earlier ones.
      const marks = [...'@#^&*{}'];
      const echo = (mark = marks.pop() ?? '') => probe.ask(mark, mark);
      const [ours] = await race(marks.length, () => echo());
      await probe.ask(`\x15${PREFIX}\x03`, 'cancelled');
      await probe.settle();
      const ratio = `${figure(ours / rttMs)} round trips`;
      return { work: `Echo while ${work} fills 50 ms and 1 MB/s`, ours: ms(ours), peer: '', ratio };
    };
    await offer(probe, file);
    const down = await echoRow('a download', `${PREFIX}\r`);
    await nameUpload(probe, file);
    return [down, await echoRow('an upload', '\r')];
  },
};

export const FILES = [throughput, typing];
