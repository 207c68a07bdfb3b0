// The commands that run shell commands and other commands, and those that show something.
import { once } from 'node:events';
import { constants } from 'node:os';
import { toText } from '../../../protocol/bytes';
import { ignoringErrors, messageOf } from '../../../protocol/failure';
import { stripControls } from '../../../protocol/text';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { isTrue } from '../../../protocol/tmux/format';
import { COMMAND_NAMES, commandName } from '../../../protocol/tmux/names';
import { pause, timeLimit } from '../../../protocol/wait';
import type { Call, Caller, Command } from '../call';
import { scopeOf, VARIABLE_NAMES } from '../model/variables';
import type { Pane } from '../model/view';
import { readInput } from './buffers';
import { folderFor, hangUp, launchFor, startShell } from './launch';
import { showInput } from './terminal';

/** What is kept of the output of `run-shell`. The rest is read and dropped. */
export const RUN_OUTPUT_MAX = 1024 * 1024;

/** How long output is waited for once the shell has exited. A job that it left running may hold the pipe for ever. */
const LAST_OUTPUT_MS = 200;

const NOTICE_MAX = 1000;
const NO_SUCH_FILE = 'No such file or directory';

const asNotice = (text: string) => stripControls(text.trim().replace(/\s*\n\s*/g, '; ')).slice(0, NOTICE_MAX);

/** The pane that a job's formats and variables describe. Undefined where that would be a guess. */
const paneOfJob = (call: Call) => (call.flags.get('t') ? call.pane() : call.known);

async function runLine(call: Call, line: string, pane: Pane | undefined, onOutput?: (bytes: Buffer) => void) {
  const child = startShell(call, line, pane, ['ignore', onOutput ? 'pipe' : 'ignore', 'ignore']);
  let length = 0;
  child.stdout?.on('data', (bytes: Buffer) => {
    length += bytes.length;
    if (length <= RUN_OUTPUT_MAX) onOutput?.(bytes);
  });
  const closed = new Promise((resolve) => child.on('close', resolve));
  const [code, signal] = (await once(child, 'exit').catch((error) => {
    throw tmuxFailure(`failed to run command: ${line} (${messageOf(error)})`);
  })) as [number | null, NodeJS.Signals | null];
  await Promise.race([closed, pause(LAST_OUTPUT_MS)]);
  child.stdout?.removeAllListeners('data').resume();
  return { code: code ?? 0, signal: signal ? constants.signals[signal] : 0 };
}

/** Runs a job now, or with `-b` in the background. */
function asAsked(call: Call, job: (caller: Caller) => Promise<void>): Promise<void> | void {
  if (call.flags.has('b')) return call.frame.inBackground(job);
  call.caller.flush();
  return job(call.caller);
}

async function runShell(call: Call): Promise<void> {
  const { flags, frame, server } = call;
  const pane = paneOfJob(call);
  const delay = Number(flags.get('d') ?? 0);
  if (!(delay >= 0)) throw tmuxFailure(`invalid delay time: ${flags.get('d')}`);
  const line = await call.expand(flags.operands[0] ?? '', { pane: call.whereabouts });
  await asAsked(call, async (caller) => {
    if (delay > 0) await new Promise<void>((resolve) => timeLimit(delay * 1000, caller.signal, resolve));
    if (!line) return;
    if (flags.has('C')) return frame.run(call.parse(line), caller);
    const chunks: Buffer[] = [];
    const { code, signal } = await runLine(call, line, pane, (bytes) => chunks.push(bytes));
    const ending = signal ? `'${line}' terminated by signal ${signal}\n` : code ? `'${line}' returned ${code}\n` : '';
    const output = toText(Buffer.concat(chunks)).replace(/[^\n]$/, '$&\n') + ending;
    // tmux shows the output over a pane, and prints it only where there is none.
    const { session = server.view.latest } = server.view.pane(pane?.id) ?? {};
    if (!session) caller.write('stdout', output);
    else if (output) for (const { attachment } of server.clientsOf(session)) attachment.notify(asNotice(output));
    caller.status = (signal ? 128 + signal : code) || caller.status;
  });
}

async function ifShell(call: Call): Promise<void> {
  const { flags, frame } = call;
  const [condition = '', whenTrue = '', whenFalse = ''] = flags.operands;
  const pane = paneOfJob(call);
  const line = await call.expand(condition, { pane: call.whereabouts });
  const choose = (holds: boolean, caller: Caller) => frame.run(call.parse(holds ? whenTrue : whenFalse), caller);
  if (flags.has('F')) return choose(isTrue(line) && !line.startsWith('0'), call.caller);
  await asAsked(call, async (caller) => {
    const { code, signal } = await runLine(call, line, pane);
    await choose(code === 0 && signal === 0, caller);
  });
}

/** As in tmux, a command that fails does not keep the rest of its file from running. */
async function sourceFile(call: Call): Promise<void> {
  const { flags, frame, caller } = call;
  const complain = (message: string) => {
    caller.write('stderr', `${message}\n`);
    caller.status = 1;
  };
  for (const operand of flags.operands) {
    const path = flags.has('F') ? await call.expand(operand, { pane: call.known }) : operand;
    const data = await readInput(call, path).catch((error) => {
      if (!messageOf(error).endsWith(NO_SUCH_FILE)) complain(messageOf(error));
      else if (!flags.has('q')) complain(`${path}: ${NO_SUCH_FILE}`);
    });
    for (const words of data ? call.parse(toText(data), path, complain) : []) {
      try {
        await (flags.has('n') ? frame.normalize([words]) : frame.run([words]));
      } catch (error) {
        if (messageOf(error).includes('nested more than')) throw error;
        complain(messageOf(error));
      }
    }
  }
}

async function displayMessage(call: Call): Promise<void> {
  const { flags, server } = call;
  if (flags.has('I')) return showInput(call, call.whereabouts() ?? call.pane());
  if (flags.has('F') && flags.operands.length > 0) throw tmuxFailure('only one of -F or argument must be given');
  const client = flags.has('c') ? call.client('c') : undefined;
  const shown = flags.has('t') ? undefined : server.view.pane(client?.process.id);
  const subject = { pane: shown ?? call.whereabouts, client };
  if (flags.has('a')) {
    const scope = scopeOf(server, subject);
    const lines = await call.fresh(() => VARIABLE_NAMES.map((name) => [name, scope.lookup(name)]));
    for (const [name, value] of lines) if (value !== undefined) call.print(`${name}=${value}`);
    return;
  }
  const format = flags.operands[0] ?? flags.get('F') ?? '[#S] #I:#W, current pane #P - (%H:%M %d-%b-%y)';
  const text = await call.expand(format, subject, { time: true });
  if (flags.has('p')) return call.print(text);
  const viewers = call.subject ? server.clientsOf(call.subject.session) : [];
  const reader = client ?? viewers[0] ?? call.client('c');
  reader?.attachment.notify(asNotice(text.replace(/#\[[^\]]*\]/g, '')));
}

/** Runs its arguments, and unless their status is one of `closesOn`, waits for a key. */
const holdOpen = (closesOn: string) =>
  `"$@"; status=$?; case $status in ${closesOn}) ;; *) stty raw -echo; dd bs=1 count=1 >/dev/null 2>&1;; esac; exit $status`;

async function displayPopup(call: Call): Promise<void> {
  const { flags, server, caller } = call;
  const { changes, sessions } = server.services;
  const client = call.requireClient('c');
  const under = server.view.pane(client.process.id) as Pane;
  if (flags.has('C'))
    return hangUp(
      call,
      under.window.model.popups.flatMap((id) => sessions.get(id) ?? []),
    );
  const pane = flags.has('t') ? call.pane() : under;
  const cwd = (await folderFor(call, pane, 'd')) ?? pane.session.note.cwd;
  const launch = launchFor(call, { beside: pane }, flags.operands, cwd, pane.note.number);
  const closings = flags.all('E').length;
  if (closings !== 1 && launch.command)
    launch.command = ['/bin/sh', '-c', holdOpen(closings ? '0' : "''"), 'sh', ...launch.command];
  const placement = { kind: 'popup', session: under.process.id } as const;
  const popup = await changes.inTurn((turn) =>
    turn.create({ launch, placement, size: under.window.note.size, inherited: caller.origin }),
  );
  caller.flush();
  if (!popup.ended) await once(popup.events, 'exit', { signal: caller.signal });
  caller.status = popup.ending?.status ?? 1;
}

function listCommands(call: Call): Promise<void> {
  const [word] = call.flags.operands;
  const wanted = word === undefined ? undefined : (ignoringErrors(() => commandName(word)) ?? word);
  const subjects = call.frame.table
    .filter(({ name }) => wanted === undefined || name === wanted)
    .map(({ name, usage = '' }) => {
      const alias = COMMAND_NAMES.find(([full]) => full === name)?.[1] ?? '';
      return { extra: { command_list_name: name, command_list_alias: alias, command_list_usage: usage } };
    });
  return call.list(
    subjects,
    '#{command_list_name}#{?command_list_alias, (#{command_list_alias}),} #{command_list_usage}',
  );
}

export const RUN_COMMANDS: Command[] = [
  {
    name: 'run-shell',
    flags: 'bd:Ct:',
    operands: [0, 1],
    usage: '[-bC] [-d delay] [-t target-pane] [shell-command]',
    stateless: true,
    waits: true,
    run: runShell,
  },
  {
    name: 'if-shell',
    flags: 'bFt:',
    operands: [2, 3],
    usage: '[-bF] [-t target-pane] shell-command command [command]',
    stateless: true,
    waits: true,
    run: ifShell,
  },
  {
    name: 'source-file',
    flags: 'Fnq',
    operands: [1, Infinity],
    usage: '[-Fnq] path ...',
    stateless: true,
    waits: true,
    run: sourceFile,
  },
  {
    name: 'display-message',
    flags: 'ac:d:INpt:F:',
    operands: [0, 1],
    usage: '[-aINp] [-c target-client] [-d delay] [-F format] [-t target-pane] [message]',
    stateless: true,
    run: displayMessage,
  },
  {
    name: 'display-popup',
    flags: 'Bb:Cc:d:e:Eh:s:S:t:T:w:x:y:',
    operands: [0, Infinity],
    usage:
      '[-BCE] [-b border-lines] [-c target-client] [-d start-directory] [-e environment] [-h height] [-s style] [-S border-style] [-t target-pane] [-T title] [-w width] [-x position] [-y position] [shell-command]',
    stateless: true,
    waits: true,
    run: displayPopup,
  },
  {
    name: 'list-commands',
    flags: 'F:',
    operands: [0, 1],
    usage: '[-F format] [command]',
    stateless: true,
    startsServer: true,
    run: listCommands,
  },
];
