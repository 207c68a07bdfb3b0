import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { agentToForward, forwardedAgent } from './agent-choice';
import { parseSettings } from './config';

const env = { SSH_AUTH_SOCK: '/usual', OTHER: '/other' };

test.each([
  ['', '/usual'],
  ['identityagent none', undefined],
  ['identityagent SSH_AUTH_SOCK', '/usual'],
  ['identityagent $OTHER', '/other'],
  ['identityagent $UNSET', undefined],
  ['identityagent ${OTHER}/agent', '/other/agent'],
  ['identityagent ~/Group Containers/agent', `${homedir()}/Group Containers/agent`],
  ['identityagent %d/%r@%h:%p-%n-100%%', `${homedir()}/ann@box.example:22-box-100%`],
  ['identityagent /named\nforwardagent yes', '/named'],
  ['identityagent /named\nforwardagent /narrow', '/narrow'],
  ['identityagent none\nforwardagent $OTHER', '/other'],
  ['forwardagent $UNSET', undefined],
  ['identityagent /named\nforwardagent $SSH_AUTH_SOCK', '/named'],
])('the agent to forward for %j', (lines, agent) => {
  const settings = parseSettings(`user ann\nhostname box.example\nport 22\n${lines}\n`);
  expect(forwardedAgent('ann@box', settings, env)).toBe(agent);
});

/** An ssh that reports as OpenSSH 10 does, for a configuration with a ForwardAgent for each type of session. */
function stubSsh({ exec = 'no', shell = 'no', none = 'no', status = 0 }) {
  const folder = mkdtempSync(join(tmpdir(), 'mux-test-'));
  const script = `#!/bin/sh
    echo "debug2: checking match for 'sessiontype shell' host box originally box" >&2
    case "$*" in *-N*) agent=${none};; *box) agent=${shell};; *) agent=${exec};; esac
    printf 'hostname box\\nforwardagent %s\\n' $agent
    exit ${status}`;
  writeFileSync(join(folder, 'ssh'), script, { mode: 0o755 });
  vi.stubEnv('MUX_SSH', join(folder, 'ssh')).stubEnv('SSH_AUTH_SOCK', '/usual');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
}

test.each([
  [{ shell: '/narrow' }, '/narrow'],
  [{ exec: '/narrow' }, '/narrow'],
  [{ exec: '/narrow', shell: '/wide', none: '/wide' }, '/narrow'],
  [{ exec: '/one', shell: '/other' }, '/other'],
  [{ none: '/tunnels' }, '/usual'],
])('with blocks for the session types %j, the agent is %s', async (agents, expected) => {
  stubSsh(agents);
  expect(await agentToForward({ destination: 'box' })).toBe(expected);
});

test('where ssh cannot report its configuration, no agent is guessed', async () => {
  stubSsh({ status: 255 });
  await expect(agentToForward({ destination: 'box' })).rejects.toThrow(/offers no keys: `ssh -G box` failed/);
});
