// What `mux-tmux` does before a command reaches a daemon.
import { existsSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../rig/fixture';

test('linked as tmux, it gives a version that tools can read, and refuses control mode', async ({ world }) => {
  symlinkSync(`${world.bin}/mux-tmux`, `${world.bin}/tmux`);
  expect(await world.ok(['tmux', '-2u', '-V'])).toBe('tmux 3.3a\n');
  expect(await world.run(['tmux', '-CC', 'new'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('control mode'),
  });
  expect((await world.run(['tmux', '-Z'])).stderr).toMatch(/^tmux: unknown option -- Z\nusage: tmux /);
  expect(await world.ok(['tmux', '--help'])).toContain('--with');
});

test('a command that starts no tmux server starts no daemon, and names the socket that it tried', async ({ world }) => {
  const refusal = async (args: string[], env = {}) => (await world.run(['mux-tmux', ...args], { env })).stderr;
  const at = (path: string) => `no server running on ${path}\n`;
  expect(await refusal(['ls'])).toBe(at(world.socket));
  expect(await refusal(['-N', 'new', '-d'])).toBe(at(world.socket));
  expect(await refusal(['-Lside', 'ls'])).toBe(at(`${world.runtime}/side.sock`));
  expect(await refusal(['-S', 'here', '-L', 'side', 'ls'])).toBe(at(`${world.site.dir}/here`));
  expect(await refusal(['ls'], { TMUX: `${world.runtime}/side.sock,1,0` })).toBe(at(`${world.runtime}/side.sock`));
  expect(await refusal(['ls'], { TMUX: `${world.home}/real-tmux,1,0` })).toBe(at(world.socket));
  expect(await refusal(['attach'])).toBe('no sessions\n');
  expect(existsSync(world.socket)).toBe(false);
});

test('--with runs a command with the stand-in as its tmux, and gives its status', async ({ world }) => {
  const script = 'tmux --version; echo "${TMUX-unset}" "$MUX_SOCK"; exit 7';
  const { status, stdout } = await world.run(['mux-tmux', '-L', 'side', '--with', 'sh', '-c', script]);
  expect(stdout).toMatch(/^mux-tmux \S+\nunset \S+\/side\.sock\n$/);
  expect(status).toBe(7);
  expect((await world.run(['mux-tmux', '--with', 'no-such-program'])).status).toBe(127);
});
