// What users bring from ssh and tmux: `ForwardAgent yes`, and a profile that points one symlink at the agent.
import { appendFileSync } from 'node:fs';
import { expect } from 'vitest';
import { Agent, Host, need, PROMPT } from '../rig';
import { test } from '../rig/fixture';

const LINK = 'ln -sf $SSH_AUTH_SOCK $HOME/agent; export SSH_AUTH_SOCK=$HOME/agent\n';

function useProfile(machine, lines) {
  appendFileSync(`${machine.home}/.profile`, lines);
  machine.write('.zshrc', `PS1='${PROMPT.replace('%', '%%')} '\n${lines}`);
  machine.write('.config/fish/config.fish', `function fish_prompt; echo '${PROMPT} '; end\n${lines}`);
}

test.for(['sh', 'bash', 'zsh', 'fish'])(
  'under that symlink, each %s keeps the keys of its own session',
  async (shell, { world }) => {
    const [alice, bob] = await Promise.all([Agent.start(world, 'alice'), Agent.start(world, 'bob')]);
    world.env.SHELL = need(shell);
    useProfile(world, LINK);
    const expectKeys = async (term, pattern) => {
      term.send('ssh-add -l 2>&1 | sed s/^/keys:/\r');
      expect((await term.expect(/keys:\w[^\r\n]*\r/))[0]).toMatch(pattern);
    };
    const unoffered = await world.attach(['-s', 'none']);
    const hers = await world.attach(['-A', '-s', 'hers'], alice);
    const his = await world.attach(['-A', '-s', 'his'], bob);
    await expectKeys(hers, /alice/);
    await expectKeys(his, /bob/);
    await expectKeys(unoffered, /error/);
    await world.ok(['mux', 'kill', 'his']);
    await expectKeys(hers, /alice/);
  },
);

test("a link to the user's own agent stays", async ({ world }) => {
  const own = await Agent.start(world, 'own');
  useProfile(world, `SSH_AUTH_SOCK=${own.socket}; ${LINK}`);
  for (const shell of ['sh', 'bash']) {
    const term = await world.attach(['-s', shell], { env: { SHELL: need(shell) } });
    expect(await term.ok('ssh-add -l; echo ${ENV-no ENV}')).toMatch(/own.*no ENV/s);
  }
});

test('with ForwardAgent, the first refusal and the doctor name the setting', async ({ world }) => {
  const [host, agent] = await Promise.all([Host.start(world), Agent.start(world, 'alice')]);
  const doctor = () => world.ok(['mux', 'doctor', 'box'], agent);
  expect(await doctor()).not.toContain('ForwardAgent');
  host.configure('ForwardAgent yes');
  expect(await doctor()).toMatch(/note +ForwardAgent.*`agent: true` for box/s);
  const term = await world.attach(['box'], agent);
  term.send('ssh-add -l\r');
  await term.expect('`agent: true` for box');
  world.writeSettings('hosts: {box: {agent: true}}');
  expect(await doctor()).not.toContain('ForwardAgent');
});
