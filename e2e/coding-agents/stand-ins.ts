// Stand-ins for coding agents.
import { muxa } from '../muxa/muxa';
import { until } from '../rig';

export const base64 = (text) => Buffer.from(text).toString('base64');

/** A report as `printf` takes it. */
export const report = (state, message = '') => String.raw`\033]7501;state=${state}:msg=${base64(message)}\033\134`;

export const rowOf = async (machine, name) => (await muxa(machine, 'ls')).sessions.find((row) => row.name === name);

/** A session whose program prints what a test tells it to, and never reads its terminal. */
export async function reporter(machine, name, ...flags) {
  const pipe = machine.site.freshPath('pipe');
  await machine.ok(['mkfifo', pipe]);
  const row = await muxa(machine, 'new', '-s', name, ...flags, '--', 'sh', '-c', `exec cat <>${pipe}`);
  const print = (text) => machine.ok(['sh', '-c', `printf "$0" >${pipe}`, text]);
  const say = async (state, message = '') => {
    await print(report(state, message));
    await until(async () => (await rowOf(machine, name)).status?.state === state.split(':')[0]);
  };
  return { row, print, say };
}
