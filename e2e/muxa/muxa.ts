// Calls muxa as a script would, for the tests of its commands.
import { expect } from 'vitest';
import { need } from '../rig';

export const SHELLS = ['bash', 'zsh', 'fish'];

/** On its first start, fish would read every man page in the background. */
export function spareFish(machine) {
  machine.write('.local/share/fish/generated_completions/none', '');
}

export function muxa(machine, ...args) {
  return machine.json(['muxa', ...args]);
}

/** The error of a call that must fail. */
export async function failure(machine, args, options?) {
  const { status, stdout, stderr } = await machine.run(['muxa', ...args], options);
  expect({ status, stderr }, stdout).toEqual({ status: 1, stderr: '' });
  return JSON.parse(stdout).error;
}

export async function code(machine, ...args) {
  return (await failure(machine, args)).code;
}

/** Starts a login shell in a session of the same name, and returns muxa's commands for that session. */
export async function startShell(machine, shell, env = {}) {
  spareFish(machine);
  const row = await machine.json(['muxa', 'new', '-s', shell], { env: { SHELL: need(shell), ...env } });
  return sessionOf(machine, row);
}

export async function startProgram(machine, name, ...command) {
  return sessionOf(machine, await muxa(machine, 'new', '-s', name, '--', ...command));
}

function sessionOf(machine, row) {
  const call =
    (verb) =>
    (...args) =>
      muxa(machine, verb, '-s', row.id, ...args);
  return {
    row,
    run: call('run'),
    send: call('send'),
    keys: call('keys'),
    wait: call('wait'),
    kill: call('kill'),
    output: async (command) => (await call('run')('--', command)).output,
    screen: async (...flags) => (await call('capture')(...flags)).text,
    refusal: (verb, ...args) => code(machine, verb, '-s', row.id, ...args),
  };
}
