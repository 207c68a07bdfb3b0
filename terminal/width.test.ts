import { expect, test } from 'vitest';
import { textWidth } from './width';

test.for([
  ['ASCII, box drawing, a soft hyphen and a trigram', 'a─\u00ad☰', 4],
  ['controls and combining marks', '\x07\x9b\u0301\u200d\ufe0f', 0],
  ['CJK and emoji, old and new', '日\u{20000}😀\u{1fae8}', 8],
  ['a decomposed Hangul syllable', '한'.normalize('NFD'), 2],
])('%s', ([, text, width]) => expect(textWidth(text)).toBe(width));
