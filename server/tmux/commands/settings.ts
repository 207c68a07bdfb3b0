// The commands for options, hooks and environments.
import { accessSync, constants } from 'node:fs';
import { ignoringErrors } from '../../../protocol/failure';
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { printCommands } from '../../../protocol/tmux/parse';
import type { Call, Command } from '../call';
import { matchOption, OPTIONS, type Option, type OptionScope } from '../model/option-table';
import { type Level, membersOf, type Values } from '../model/options';
import { showValue } from '../model/quoting';
import { nameOfWindow } from '../model/variables';
import type { Pane } from '../model/view';
import { NAME_MAX } from './arrange';
import { wholeNumber } from './launch';

/** The options, hooks or variables of one scope, in characters. They are all rewritten in the journal at each change. */
export const SCOPE_LENGTH_MAX = 1024 * 1024;

const isList = ({ type }: Option) => type === 'array' || type === 'hook';

function checkRoom(held: object, added: string): void {
  if (JSON.stringify(held).length + added.length > SCOPE_LENGTH_MAX) {
    throw tmuxFailure(`the options or variables of one scope hold at most ${SCOPE_LENGTH_MAX} characters; unset some`);
  }
}

/** The level that the flags and the option's own scope come to. */
function levelFor(call: Call, option?: Option): Level {
  const { flags, command } = call;
  const byFlags = flags.has('s')
    ? 'server'
    : flags.has('p')
      ? 'pane'
      : flags.has('w') || command.name.includes('window')
        ? 'window'
        : 'session';
  const own = option && !option.name.startsWith('@') ? option.scope : byFlags;
  const scope: OptionScope = own === 'pane' && !flags.has('p') ? 'window' : own;
  if (scope === 'server' || (flags.has('g') && scope !== 'pane')) return { scope };
  const pane = ignoringErrors(() => call.find(command.name.includes('window') ? 'window' : 'pane').pane);
  if (pane) return { scope, pane };
  throw tmuxFailure(flags.has('t') ? `no such ${scope}: ${flags.get('t')}` : `no current ${scope}`);
}

/** Undefined where `-q` hides that there is no such option or target. */
function named(call: Call) {
  const { flags, server } = call;
  const typed = call.expandNow(flags.operands[0] ?? '', { pane: call.known });
  try {
    const [, name, index] = /^([^[]+)(?:\[(\d{1,9})\])?$/s.exec(typed) ?? [];
    if (!name) throw tmuxFailure(`invalid option: ${typed}`);
    const option: Option = name.startsWith('@')
      ? { name, scope: 'session', type: 'text', initial: '' }
      : matchOption(name, typed);
    const level = levelFor(call, option);
    const values = option.type === 'hook' ? server.options.hooksAt(level) : server.options.valuesAt(level);
    return { typed, option, level, values, index: index === undefined ? undefined : Number(index) };
  } catch (error) {
    if (flags.has('q')) return undefined;
    throw error;
  }
}

function checkedValue({ name, type, initial }: Option, value: string | undefined, now: string): string {
  if (type === 'flag') {
    if (!value) return now === 'on' ? 'off' : 'on';
    if (/^(1|on|yes|0|off|no)$/i.test(value)) return /^(1|on|yes)$/i.test(value) ? 'on' : 'off';
    throw tmuxFailure(`bad value: ${value}`);
  }
  if (Array.isArray(type)) {
    if (value !== undefined && !type.includes(value)) throw tmuxFailure(`unknown value: ${value}`);
    return value ?? [type[1], type[0]][type.indexOf(now)] ?? now ?? initial;
  }
  if (value === undefined) throw tmuxFailure('empty value');
  if (type === 'number') {
    const [least, most] = [Number(name === 'buffer-limit'), name === 'pane-base-index' ? 65535 : 2 ** 31 - 1];
    try {
      return String(wholeNumber(value, 'value is', least, most));
    } catch (error) {
      throw tmuxFailure(`${(error as Error).message}: ${value}`);
    }
  }
  if (name === 'default-size' && !/^\d+x\d+$/.test(value)) throw tmuxFailure(`value is invalid: ${value}`);
  if (
    name === 'default-shell' &&
    !(value.startsWith('/') && ignoringErrors(() => accessSync(value, constants.X_OK) ?? true))
  ) {
    throw tmuxFailure(`not a suitable shell: ${value}`);
  }
  return value;
}

function unset(values: Values, name: string): void {
  for (const key of Object.keys(values)) if (key === name || key.startsWith(`${name}[`)) delete values[key];
}

function setMembers(
  call: Call,
  values: Values,
  option: Option,
  index: number | undefined,
  value: string | undefined,
  level: Level,
): void {
  const { name, type, initial } = option;
  if (value === undefined) throw tmuxFailure('empty value');
  const separator = name === 'update-environment' ? /[ ,]/ : ',';
  const items =
    type === 'hook'
      ? [value && printCommands(call.frame.normalize(call.parse(value)))]
      : index === undefined
        ? value.split(separator)
        : [value];
  const isNew = !level.pane && !(name in values);
  if (isNew) for (const [at, item] of initial.split(' ').filter(Boolean).entries()) values[`${name}[${at}]`] = item;
  if (index === undefined && !call.flags.has('a')) unset(values, name);
  values[name] = '';
  for (const item of items.filter(Boolean)) {
    let at = index ?? 0;
    while (index === undefined && `${name}[${at}]` in values) at++;
    values[`${name}[${at}]`] = (call.flags.has('a') && type !== 'hook' ? (values[`${name}[${at}]`] ?? '') : '') + item;
  }
}

async function setOption(call: Call): Promise<void> {
  const { flags, server } = call;
  const found = named(call);
  if (!found) return;
  const { typed, option, level, values, index } = found;
  const { name } = option;
  if (flags.has('R')) {
    const pane = level.pane ?? call.known;
    const caller = { ...call.caller, current: pane?.id, hook: { hook: name } };
    for (const text of server.options.hook(name, pane)) await call.frame.run(call.parse(text), caller);
    return;
  }
  if (index !== undefined && !isList(option)) throw tmuxFailure(`not an array: ${typed}`);
  const windowName = name === 'automatic-rename' && level.pane && (await nameNow(call, level.pane));
  const key = index === undefined ? name : `${name}[${index}]`;
  const [, given] = flags.operands;
  const subject = { pane: level.pane ?? (flags.has('t') ? ignoringErrors(() => call.pane()) : call.known) };
  const value = given !== undefined && flags.has('F') ? await call.expand(given, subject) : given;
  if (flags.has('u') || flags.has('U')) {
    const below = flags.has('U') && level.scope === 'window' ? (level.pane?.window.panes ?? []) : [];
    for (const each of [values, ...below.map(({ note }) => note.options)]) unset(each, key);
  } else if (flags.has('o') && (key in values || (!level.pane && OPTIONS.has(key)))) {
    if (!flags.has('q')) throw tmuxFailure(`already set: ${typed}`);
  } else {
    checkRoom(values, key + value);
    const now = server.options.get(name, level.pane);
    if (option.refusal && (isList(option) || checkedValue(option, value, now) !== option.initial)) {
      throw tmuxFailure(`${name} would have no effect in mux; ${option.refusal}`);
    }
    const earlier = flags.has('a') && option.type === 'text' ? (values[name] ?? (level.pane ? '' : now)) : '';
    if (isList(option)) setMembers(call, values, option, index, value, level);
    else values[name] = checkedValue(option, value === undefined ? value : earlier + value, now);
  }
  if (typeof windowName === 'string' && level.pane) applyAutomaticRename(call, level.pane, windowName);
}

const nameNow = (call: Call, { window }: Pane) => call.fresh(() => nameOfWindow(window, call.server));

/** A window that is no longer renamed keeps the name that it had. */
function applyAutomaticRename(call: Call, pane: Pane, earlier: string): void {
  const name = call.server.options.isOn('automatic-rename', pane) ? undefined : earlier.slice(0, NAME_MAX);
  call.edit([], (set) => set.changeWindow(pane.process.id, () => ({ name })));
}

/** Prints one option at one level, and returns whether it is set there. A global level has every option. */
function showOption(call: Call, option: Option, asked: Level, index?: number): boolean {
  const { flags, server } = call;
  const { options } = server;
  const { name, type } = option;
  const valuesAt = (level: Level) => (type === 'hook' ? options.hooksAt(level) : options.valuesAt(level));
  const levels = flags.has('A') ? options.chain(asked) : [asked];
  const level = levels.find((each) => name in valuesAt(each) || (!each.pane && OPTIONS.has(name)));
  if (!level) return false;
  const values = valuesAt(level);
  const star = level === levels[0] ? '' : '*';
  const show = (label: string, value: string) =>
    call.print(
      flags.has('v') ? value : `${label}${star} ${type === 'text' || type === 'array' ? showValue(value) : value}`,
    );
  if (!isList(option)) show(name, values[name] ?? options.initial(name));
  else {
    const members =
      name in values ? membersOf(values, name) : [...(type === 'hook' ? [] : options.list(name)).entries()];
    if (index !== undefined) show(`${name}[${index}]`, members.find(([at]) => at === index)?.[1] ?? '');
    else if (members.length === 0 && !flags.has('v')) call.print(name);
    else for (const [at, value] of members) show(`${name}[${at}]`, value);
  }
  return true;
}

function showOptions(call: Call): void {
  const { flags, server, command } = call;
  if (flags.operands.length > 0) {
    const found = named(call);
    const isSet = !found || showOption(call, found.option, found.level, found.index);
    if (!isSet && found.option.name.startsWith('@') && !flags.has('q'))
      throw tmuxFailure(`invalid option: ${found.typed}`);
    return;
  }
  const level = flags.has('q') ? ignoringErrors(() => levelFor(call)) : levelFor(call);
  if (!level) return;
  const onlyHooks = command.name === 'show-hooks';
  const own = onlyHooks ? [] : Object.keys(server.options.valuesAt(level)).filter((name) => name.startsWith('@'));
  for (const name of own.sort()) showOption(call, { name, scope: level.scope, type: 'text', initial: '' }, level);
  for (const option of OPTIONS.values()) {
    const isHere = option.scope === level.scope || (option.scope === 'pane' && level.scope === 'window');
    if (isHere && (option.type === 'hook' ? onlyHooks || flags.has('H') : !onlyHooks)) showOption(call, option, level);
  }
}

/** The key of the environment that the flags choose. */
function environmentKey(call: Call): string {
  if (call.flags.has('g')) return 'global';
  const session = ignoringErrors(() => call.session());
  if (session) return session.id;
  throw tmuxFailure(call.flags.has('t') ? `no such session: ${call.flags.get('t')}` : 'no current session');
}

async function setEnvironment(call: Call): Promise<void> {
  const { flags, server } = call;
  const [name = '', given] = flags.operands;
  if (!name) throw tmuxFailure('empty variable name');
  if (name.includes('=')) throw tmuxFailure('variable name contains =');
  const key = environmentKey(call);
  const clearing = ['u', 'r'].find((flag) => flags.has(flag));
  if (clearing && given !== undefined) throw tmuxFailure(`can't specify a value with -${clearing}`);
  if (!clearing && given === undefined) throw tmuxFailure('no value specified');
  const value = given && flags.has('F') ? await call.expand(given, { pane: call.subject ?? call.known }) : given;
  const others = server.options.environment(key).filter((each) => each.name !== name);
  if (clearing !== 'u') checkRoom(others, name + value);
  server.state.environments[key] =
    clearing === 'u' ? others : [...others, { name, value, hidden: flags.has('h') || undefined }];
}

function showEnvironment(call: Call): void {
  const { flags, server } = call;
  const [wanted] = flags.operands;
  const variables = server.options
    .environment(environmentKey(call))
    .filter(({ name }) => wanted === undefined || name === wanted);
  if (wanted !== undefined && variables.length === 0) throw tmuxFailure(`unknown variable: ${wanted}`);
  for (const { name, value, hidden = false } of variables.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (hidden !== flags.has('h')) continue;
    if (!flags.has('s')) call.print(value === undefined ? `-${name}` : `${name}=${value}`);
    else
      call.print(
        value === undefined ? `unset ${name};` : `${name}="${value.replace(/[$`"\\]/g, '\\$&')}"; export ${name};`,
      );
  }
}

const SET = { operands: [1, 2], run: setOption } as const;
const SHOW = { operands: [0, 1], stateless: true, run: showOptions } as const;

export const SETTING_COMMANDS: Command[] = [
  { name: 'set-option', flags: 'aFgopqst:uUw', usage: '[-aFgopqsuUw] [-t target-pane] option [value]', ...SET },
  { name: 'set-window-option', flags: 'aFgoqt:u', usage: '[-aFgoqu] [-t target-window] option [value]', ...SET },
  { name: 'set-hook', flags: 'agpRt:uw', usage: '[-agpRuw] [-t target-pane] hook [command]', ...SET },
  { name: 'show-options', flags: 'AgHpqst:vw', usage: '[-AgHpqsvw] [-t target-pane] [option]', ...SHOW },
  { name: 'show-window-options', flags: 'gvt:', usage: '[-gv] [-t target-window] [option]', ...SHOW },
  { name: 'show-hooks', flags: 'gpt:w', usage: '[-gpw] [-t target-pane]', ...SHOW },
  {
    name: 'set-environment',
    flags: 'Fhgrt:u',
    operands: [1, 2],
    usage: '[-Fhgru] [-t target-session] name [value]',
    run: setEnvironment,
  },
  {
    name: 'show-environment',
    flags: 'hgst:',
    operands: [0, 1],
    usage: '[-hgs] [-t target-session] [name]',
    stateless: true,
    run: showEnvironment,
  },
];
