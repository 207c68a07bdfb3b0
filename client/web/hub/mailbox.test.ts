import { expect, test } from 'vitest';
import { Mailbox } from './mailbox';

test('while a batch is unanswered, news waits, and newer replaces older', async () => {
  const mailbox = new Mailbox();
  const batches = [];
  const post = async (topic, key) => mailbox.post(topic, () => ({ type: 'bell', key }));
  mailbox.connect((news) => batches.push(news.map(({ key }) => key)));
  await post('a', 'first');
  await post('a', 'replaced');
  await post('b', 'other');
  await post('a', 'latest');
  expect(batches).toEqual([['first']]);
  mailbox.answered();
  expect(batches).toEqual([['first'], ['latest', 'other']]);
});

test('a page that is away is kept only the last few notices', () => {
  const mailbox = new Mailbox();
  const texts = [];
  for (let count = 1; count <= 100; count++) mailbox.notify(`\x1b${count}`);
  mailbox.connect((news) => texts.push(...news.map(({ text }) => text)));
  expect(texts).toEqual(['97', '98', '99', '100']);
});
