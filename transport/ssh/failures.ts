// Turns ssh's exit status and stderr into a Failure with a cause and advice.
import { codeOf, Failure, failureFromLine, messageOf } from '../../protocol/failure';
import { formatSshHost, type SshHost, targetWords } from '../../protocol/target';
import { MISSING_MARKER, NODE_MAJOR_MIN } from './far-shell';

/** ssh's status for a failure of its own, as opposed to the far command's. */
const SSH_FAILED = 255;

/** Characters of stderr that a failure quotes. That is enough for any message of ssh or muxd. */
const QUOTE_MAX = 300;

const DENIED =
  /Permission denied \(|Permission denied\.|Too many authentication failures|No more authentication methods|Authentication failed/;
const HOST_KEY = /Host key verification failed/;
const KEY_CHANGED = /IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/;
const MISCONFIGURED =
  /bad configuration options|Bad owner or permissions|Can't open user config|line \d+: |Unable to negotiate|invalid characters/;
/** Never the cause: warnings (OpenSSH 10 starts one with `** `), later effects, and Node's stack traces. */
const IRRELEVANT =
  /^(Warning: |.* line \d+: (Unsupported|Deprecated) option|debug\d|@@@|\*\* |Connection (closed|reset) by UNKNOWN|stdio forwarding failed|Node\.js v|at |[{}^]$)/;
/** What cmd.exe and PowerShell say of mux's command, which is written for sh. */
const WINDOWS_SHELL = /'exec' is not recognized|CategoryInfo +: (ObjectNotFound|ParserError)/;
const HANDSHAKE = /^(kex|ssh)_exchange_identification/;

export interface SshExit {
  /** Null after a signal. */
  status: number | null;
  /** The last lines of stderr. */
  stderr: string[];
}

export interface Dialled {
  host: SshHost;
  /** ssh ran in BatchMode, so it could not ask the user anything. */
  batch: boolean;
  muxd?: string;
}

function lastMessage(stderr: string[]): string | undefined {
  const lines = stderr.filter((line) => !IRRELEVANT.test(line));
  const line = lines.findLast((each) => !HANDSHAKE.test(each)) ?? lines.at(-1);
  return line && quote(line);
}

function quote(line: string): string {
  return line.replace(/^(ssh|muxd): |\.$/g, '').slice(0, QUOTE_MAX);
}

function missingFailure(lack: string, { host, muxd }: Dialled): Failure {
  const destination = formatSshHost(host);
  const install = `run \`mux install ${targetWords(host)}\``;
  const [what, version] = lack.split(' ');
  if (what === 'node') {
    const found = version ? `only Node ${version}` : 'no Node';
    const summary = `muxd needs Node ${NODE_MAJOR_MIN} or later, and ${destination} has ${found}`;
    return new Failure('no_muxd', summary, `${install}, which brings one`);
  }
  const [where, advice] = muxd
    ? [` at ${muxd}`, `correct that path, or ${install}`]
    : ['', `${install}, or name it with --muxd or the setting \`muxd\``];
  return new Failure('no_muxd', `muxd was not found on ${destination}${where}`, advice);
}

function sshFailure(stderr: string[], { host, batch }: Dialled): Failure {
  const [destination, words] = [formatSshHost(host), targetWords(host)];
  const find = (pattern: RegExp) => stderr.findLast((line) => pattern.test(line));
  const check = `check that \`ssh ${words}\` works`;
  const denied = (summary: string, advice: string) => new Failure('denied', summary, advice);
  if (find(HOST_KEY)) {
    if (find(KEY_CHANGED)) {
      return denied(`the host key of ${destination} has changed`, `run \`ssh ${words}\` to see what to do`);
    }
    const why = batch ? 'is not known, and mux cannot ask about it here' : 'was not accepted';
    return denied(`the host key of ${destination} ${why}`, `run \`ssh ${words}\` once to check and accept it`);
  }
  const refusal = find(DENIED);
  if (refusal) {
    const fix = batch ? 'mux cannot ask for a password here, so load a key with ssh-add' : check;
    return denied(`ssh could not log in to ${destination} (${quote(refusal)})`, fix);
  }
  // ssh carries on after some complaints about its configuration. Only its last message says why it gave up.
  const gaveUp = MISCONFIGURED.test(lastMessage(stderr) ?? '');
  const fault = gaveUp && stderr.find((line) => MISCONFIGURED.test(line) && !IRRELEVANT.test(line));
  if (fault) return denied(`ssh cannot be used for ${destination} (${quote(fault)})`, check);
  return new Failure('unreachable', `cannot reach ${destination} (${lastMessage(stderr) ?? 'ssh ended'})`, check);
}

export function endingFailure({ status, stderr }: SshExit, dialled: Dialled): Failure {
  const [destination, words] = [formatSshHost(dialled.host), targetWords(dialled.host)];
  const lack = stderr.findLast((line) => line.includes(MISSING_MARKER))?.split(MISSING_MARKER)[1];
  if (lack) return missingFailure(lack, dialled);
  // An error line from muxd is the cause, whatever the exit status.
  const own = stderr.findLast((line) => line.startsWith('muxd: '));
  if (own) return failureFromLine('host_failed', `on ${destination}: ${quote(own)}`);
  if (stderr.some((line) => WINDOWS_SHELL.test(line))) {
    const summary = `${destination} runs Windows, where mux does not run`;
    return new Failure('host_failed', summary, 'run an ssh server inside WSL there, and connect to that');
  }
  if (status === SSH_FAILED || status === null) return sshFailure(stderr, dialled);
  const cause = lastMessage(stderr) ?? `status ${status}`;
  const summary = `the command that mux ran on ${destination} ended early (${cause})`;
  return new Failure('host_failed', summary, `check that \`ssh ${words} true\` works`);
}

export function spawnFailure(error: unknown): Failure {
  const program = process.env.MUX_SSH || 'ssh';
  if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'EACCES') {
    return new Failure('unreachable', `cannot start ${program} (${messageOf(error)})`, 'try again');
  }
  const why = codeOf(error) === 'ENOENT' ? 'was not found' : 'cannot be run';
  return new Failure('no_ssh', `${program} ${why}`, 'install the OpenSSH client, or name it in MUX_SSH');
}
