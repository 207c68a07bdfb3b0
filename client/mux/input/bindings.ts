// Validates the key bindings in the settings, and builds the keymap of `mux` from them.
import type { Settings } from '../../../machine/settings';
import { type Field, textsOf } from '../../../machine/yaml';
import { parseKeySpelling, spellingsLike } from '../../../terminal/input/key-spelling';
import { type Action, actionsOn } from '../../actions';
import { type Binding, Keymap } from '../../keymap';
import { prefixOf } from '../../prefix';

const NONE = 'none';

async function nearest(word: string, words: string[]): Promise<string> {
  const { closest } = await import('fastest-levenshtein');
  const lowered = words.map((each) => each.toLowerCase());
  return words[lowered.indexOf(closest(word.toLowerCase(), lowered))] as string;
}

async function adviceFor(word: string, actions: string[]): Promise<string> {
  const equivalent = (await import('../../tmux-commands')).actionForTmux(word);
  if (equivalent === 'popup' || equivalent === 'run') return `for that tmux command, write {${equivalent}: COMMAND}`;
  return equivalent ? `for that tmux command, write ${equivalent}` : `the nearest is ${await nearest(word, actions)}`;
}

/** Undefined for `none`. */
async function readAction(field: Field): Promise<Action<'terminal'> | undefined> {
  const actions = actionsOn('terminal').map(({ name }) => name);
  const word = field.text();
  const action = actions.find((name) => name === word);
  if (field.empty) throw field.wrong('has no action', `name one, or ${NONE}`);
  if (action === 'run') throw field.wrong('has no command to run', 'write {run: COMMAND}');
  if (action || word === NONE) return action;
  throw field.wrong(`is ${word}, which is not an action`, await adviceFor(word, [...actions, NONE]));
}

/** A binding is an action, or a map with one of `action`, `popup` and `run`. */
async function readBinding(field: Field, { bare }: { bare: boolean }): Promise<Binding<'terminal'> | undefined> {
  if (!field.isMap) return readAction(field).then((action) => action && { action });
  const fields = field.record(['action', 'popup', 'run', 'except']);
  const [kind, another] = (['action', 'popup', 'run'] as const).filter((each) => !fields[each].empty);
  if (!kind || another)
    throw field.wrong('needs exactly one of action, popup and run', 'write one, such as {popup: top}');
  if (!bare && !fields.except.empty) throw fields.except.wrong('is only for bareKeys', 'remove it');
  const except = field.entries().has('except') ? textsOf(fields.except) : undefined;
  if (kind !== 'action') return { action: kind, command: fields[kind].text(), except };
  return readAction(fields.action).then((action) => action && { action, except });
}

/** `prefix` is given for bare keys, which cannot include it. */
async function readBindings(fields: ReadonlyMap<string, Field>, prefix?: string) {
  const bindings = new Map<string, Binding<'terminal'> | undefined>();
  for (const [spelling, field] of fields) {
    const key = parseKeySpelling(spelling);
    if (key === undefined) {
      throw field.wrong('is not a key', `the nearest is ${await nearest(spelling, spellingsLike(spelling))}`);
    }
    if (key === prefix) throw field.wrong('is the prefix', 'choose another key');
    if (bindings.has(key)) throw field.wrong('is the same key as an earlier one', 'keep one');
    const binding = await readBinding(field, { bare: prefix !== undefined });
    if (binding?.action === 'select-tile' && !/(^|\D)[1-9]$/.test(key)) {
      throw field.wrong('does not say which window', 'use a key that ends with its number, such as M-1');
    }
    if (binding?.action === 'send-prefix' && prefix !== undefined)
      throw field.wrong('sends the prefix', 'move it to keys');
    bindings.set(key, binding);
  }
  return bindings;
}

export async function keymapOf(settings: Settings): Promise<Keymap<'terminal'>> {
  const prefix = prefixOf(settings);
  const [keys, bareKeys] = [await readBindings(settings.keys), await readBindings(settings.bareKeys, prefix)];
  for (const binding of bareKeys.values()) if (binding) binding.except ??= settings.bareKeysExcept;
  return new Keymap('terminal', prefix, { keys, bareKeys });
}
