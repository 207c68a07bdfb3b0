// Starts bash so that it prints prompt marks. bash-hooks.ts has the hooks that do.

import { join } from 'node:path';
import { shellQuote } from '../../protocol/text';
import { agentFunction } from './agent-link';
import { definitions, INSTALLATION, NO_COMMAND } from './bash-hooks';
import { pathFunction } from './stand-in-path';
import { type StartupFor, splitFlags } from './startup';

const FLAGS = ['-i', '-l', '--login', '--norc', '--noprofile', '--noediting'];

/**
 * Sources the first of the files that is readable. This must not be in a function, where `declare` would be local.
 * `&&` keeps a last status that is not 0 from tripping `set -e`.
 */
function sourceFirst(...files: string[]): string {
  return `if ${files.map((file) => `[[ -r ${file} ]]; then builtin . ${file} && ${NO_COMMAND}`).join('; elif ')}; fi\n`;
}

const PROFILES = sourceFirst('/etc/profile') + sourceFirst('~/.bash_profile', '~/.bash_login', '~/.profile');

/** Undoes all that `--posix` and our ENV changed. */
function leavePosix(env: Record<string, string>): string {
  return [
    'builtin set +o posix',
    env.BASHOPTS?.includes('inherit_errexit') ? '' : 'builtin shopt -u inherit_errexit 2>/dev/null',
    env.ENV === undefined ? 'builtin unset ENV' : `ENV=${shellQuote(env.ENV)}`,
    env.HISTFILE === undefined ? 'HISTFILE=~/.bash_history' : '',
    env.MAILCHECK === undefined ? 'MAILCHECK=60' : '',
  ].join('\n');
}

/** A login shell ignores `--rcfile`, so it is started in POSIX mode, where it reads only the file that ENV names. */
export const bash: StartupFor = ({ file, args, env, standIn, secret, folder }) => {
  const flags = splitFlags(args);
  if (!flags.every((flag) => FLAGS.includes(flag))) return undefined;
  if ('POSIXLY_CORRECT' in env || 'POSIX_PEDANTIC' in env || env.SHELLOPTS?.includes('posix')) return undefined;
  const path = join(folder, 'bashrc');
  const ours = definitions(secret) + agentFunction(env) + pathFunction(standIn);
  const login = flags.includes('-l') || flags.includes('--login');
  if (!login && !flags.includes('--norc')) {
    const text = `${ours}${sourceFirst('~/.bashrc')}${INSTALLATION}`;
    return { args: ['--rcfile', path, ...args], env, script: { path, text } };
  }
  // Apple's bash does not read ENV.
  if (process.platform === 'darwin' && file === '/bin/bash') return undefined;
  const profiles = login && !flags.includes('--noprofile') ? PROFILES : '';
  return {
    args: ['--posix', ...args],
    env: { ...env, ENV: path.replace(/[$`"\\]/g, '\\$&') },
    script: { path, text: `${leavePosix(env)}${ours}${profiles}${INSTALLATION}` },
  };
};
