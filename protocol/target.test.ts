import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXIT_USAGE } from './failure';
import { formatTarget, parseTarget } from './target';
import { seeded } from './testing/seeded';

test.each([
  [undefined, { kind: 'local' }],
  ['local', { kind: 'local' }],
  ['box', { kind: 'ssh', destination: 'box' }],
  ['me@corp.example@box', { kind: 'ssh', destination: 'me@corp.example@box' }],
  ['me@::1', { kind: 'ssh', destination: 'me@::1' }],
  ['WSS://Box:443/', { kind: 'listener', scheme: 'wss', host: 'box', port: 443 }],
  ['quic://[::1]:65535', { kind: 'listener', scheme: 'quic', host: '::1', port: 65535 }],
])('reads %s', (text, target) => {
  expect(parseTarget(text)).toEqual(target);
});

test.each(['', '-oProxyCommand=x', 'me@-x', 'me@', 'a b', 'a/b', 'box#work', 'box\n', 'b\x1box', 'm\x9be@box'])(
  '%j is no target',
  (text) => {
    expect(() => parseTarget(text)).toThrow('is not a target');
  },
);

test.each(['http://box:1', 'ws://box', 'ws://box:x', 'ws://box:65536', 'ws://:1', 'ws://::1:1', 'ws://box:1/path'])(
  '%s is no URL of a listener',
  (text) => {
    expect(() => parseTarget(text)).toThrow("is not a listener's URL");
  },
);

test('any text is a usage failure, or a target that reads back the same and is no option of ssh', () => {
  const piece = fc.constantFrom('ws://', 'quic://', 'box', '[::1]', ':22', ':', '@', '-', '/', ' ', '\x1b');
  const property = fc.property(fc.string({ unit: fc.oneof({ weight: 6, arbitrary: piece }, fc.string()) }), (text) => {
    let target;
    try {
      target = parseTarget(text);
    } catch (error) {
      expect(error.status).toBe(EXIT_USAGE);
      return;
    }
    expect(parseTarget(formatTarget(target))).toEqual(target);
    expect(formatTarget(target)).not.toMatch(/^-|[\s\p{Cc}]/u);
  });
  fc.assert(property, seeded(3000));
});
