import { Terminal } from '@xterm/headless';
import { expect, test } from 'vitest';
import { silenceQueries } from './queries';

async function answersTo(query, prepare) {
  const terminal = new Terminal({ allowProposedApi: true });
  const answers = [];
  terminal.onData((data) => answers.push(data));
  prepare(terminal.parser);
  await new Promise((resolve) => terminal.write(`\x1b${query}`, resolve));
  return answers;
}

test.each(['[c', '[>c', '[5n', '[6n', '[?6n', '[4$p', '[?25$p', 'P$qm\x1b\\'])('%j gets no answer', async (query) => {
  expect(await answersTo(query, () => {})).toHaveLength(1);
  expect(await answersTo(query, silenceQueries)).toEqual([]);
});
