import { expect, test } from 'vitest';
import { BRACKET_DEPTH_MAX, URL_IN_TEXT } from './links';

const linkIn = (text) => URL_IN_TEXT.exec(text)?.[0];

test.each([
  ['', "https://a.example/wiki/Hawai'i", '.'],
  ['', "https://a.example/Rock_'n'_roll", ' and'],
  ['', "https://a.example/?filter=name%20eq%20'x'", ''],
  ['', "https://a.example/?q='x'", ','],
  ['', "https://a.example/Products('x')", ''],
  ["curl '", 'https://a.example/?q=', "'"],
  ["'", "https://a.example/Hawai'i", "'."],
  ["['", 'https://a.example/', "','b']"],
  ["'see ", 'https://a.example/x', "'."],
  ['(', 'https://a.example/f(g(x),[1,[2]])', ')'],
  ['[text](', 'https://a.example/a_(b_(c))', ')'],
  ['', 'https://a.example/x', '(unclosed'],
  ['"', 'http://[::1]:80/?a[b[0]]=1', '"'],
])('in %s%s%s, the link is whole', (before, url, after) => {
  expect(linkIn(before + url + after)).toBe(url);
});

test('a link ends at brackets that are nested too deeply', () => {
  const nested = (depth) => `https://a.example/${'('.repeat(depth)}x${')'.repeat(depth)}`;
  expect(linkIn(nested(BRACKET_DEPTH_MAX))).toBe(nested(BRACKET_DEPTH_MAX));
  expect(linkIn(nested(BRACKET_DEPTH_MAX + 1))).toBe('https://a.example/');
});
