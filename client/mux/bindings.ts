// Checks the bindings of the settings, and makes the keymap of `mux` from them.
import type { Settings } from '../../machine/settings';
import type { Field } from '../../machine/yaml';
import { parseKey, spellingsLike } from '../../terminal/input/key-spelling';
import { controlName } from '../../terminal/input/keys';
import { type Action, actionsOn } from '../actions';
import { Keymap } from '../keymap';

const NONE = 'none';

async function nearest(word: string, words: string[]): Promise<string> {
  const { closest } = await import('fastest-levenshtein');
  const lowered = words.map((each) => each.toLowerCase());
  return words[lowered.indexOf(closest(word.toLowerCase(), lowered))] as string;
}

async function readBindings(fields: ReadonlyMap<string, Field>, prefix: number) {
  const actions = actionsOn('terminal').map(({ name }) => name);
  const bindings = new Map<string, Action<'terminal'> | undefined>();
  for (const [spelling, field] of fields) {
    const [key, word] = [parseKey(spelling), field.text()];
    const action = actions.find((name) => name === word);
    if (key === undefined) {
      throw field.wrong('is not a key', `the nearest is ${await nearest(spelling, spellingsLike(spelling))}`);
    }
    if (key === controlName(prefix)) throw field.wrong('is the prefix', 'choose another key');
    if (bindings.has(key)) throw field.wrong('is the same key as an earlier one', 'keep one');
    if (field.empty) throw field.wrong('has no action', `name one, or ${NONE}`);
    if (!action && word !== NONE) {
      throw field.wrong(
        `is ${word}, which is not an action`,
        `the nearest is ${await nearest(word, [...actions, NONE])}`,
      );
    }
    if (action === 'select-tile' && !/(^|\D)[1-9]$/.test(key)) {
      throw field.wrong('does not say which tile', 'use a key that ends with its number, such as M-1');
    }
    bindings.set(key, action);
  }
  return bindings;
}

export async function keymapOf({ prefix, keys, bareKeys }: Settings): Promise<Keymap<'terminal'>> {
  const bindings = { keys: await readBindings(keys, prefix), bareKeys: await readBindings(bareKeys, prefix) };
  return new Keymap('terminal', prefix, bindings);
}
