import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Endpoint } from './endpoint';
import { EXIT_USAGE } from './failure';
import { formatEndpoint, parseForwardLine, parseForward as parseWith } from './forwarding';
import { seeded } from './testing/seeded';

const NAMES = { variable: (name) => ({ RUN: '/run' })[name], service: (name) => (name === 'http' ? 80 : undefined) };
const parseForward = (flag, spec) => parseWith(flag, spec, NAMES);
const tcp = (host, port) => ({ host, port });

test.each([
  ['8080:db:5432', tcp('localhost', 8080), tcp('db', 5432)],
  ['127.0.0.2:8080:db:5432', tcp('127.0.0.2', 8080), tcp('db', 5432)],
  ['*:8080:db:5432', tcp('*', 8080), tcp('db', 5432)],
  [':8080:db:5432', tcp('*', 8080), tcp('db', 5432)],
  ['[::1]:1:[fe80::1%lo]:65535', tcp('::1', 1), tcp('fe80::1%lo', 65535)],
  ['8080:/run/db.sock', tcp('localhost', 8080), { path: '/run/db.sock' }],
  ['[::1]:8080:/run/db.sock', tcp('::1', 8080), { path: '/run/db.sock' }],
  ['./my db.sock:db:5432', { path: './my db.sock' }, tcp('db', 5432)],
  ['/a:/b', { path: '/a' }, { path: '/b' }],
  ['[/a:1]:/b\\:2', { path: '/a:1' }, { path: '/b:2' }],
  ['3000', tcp('localhost', 3000), tcp('localhost', 3000)],
  ['http:db:http', tcp('localhost', 80), tcp('db', 80)],
  ['8080:${RUN}/db.sock', tcp('localhost', 8080), { path: '/run/db.sock' }],
  [' 8080:db:5432 ', tcp('localhost', 8080), tcp('db', 5432)],
])('reads %j', (spec, listen, to) => {
  for (const flag of ['L', 'R']) expect(parseForward(flag, spec)).toEqual({ flag, spec, listen, to });
});

test.each([
  '',
  'db:5432:',
  '8080:db',
  '8080::5432',
  'nosuch:db:5432',
  '8080:db:-1',
  '8080:db:0x50',
  '8080:d b:5432',
  '8080:::1:5432',
  '[::1:8080:db:5432',
  '[::1]x:8080:db:5432',
  'a:b:8080:db:5432',
  '/a:8080:db:5432',
  '8080:/a:5432',
  '/a',
  '8080:db:5432\\',
  '8080:/a\0b',
  `8080:${'x'.repeat(2000)}:5432`,
])('refuses %j, and shows the form', (spec) => {
  expect(() => parseForward('L', spec)).toThrow(/^-L ".*" is not a forward; write \[BIND:\]PORT:HOST:PORT/);
});

test('port 0 is for the listener of -R alone', () => {
  expect(parseForward('R', '0:db:1').listen).toEqual(tcp('localhost', 0));
  for (const [flag, spec] of [
    ['L', '0:db:1'],
    ['R', '1:db:0'],
    ['L', '65536:db:1'],
    ['R', '1:db:65536'],
  ]) {
    expect(() => parseForward(flag, spec)).toThrow('out of range');
  }
});

test.each(['localhost:1080', '[::1]:1080'])('says that -R %s is a SOCKS proxy', (spec) => {
  expect(() => parseForward('R', spec)).toThrow('SOCKS');
});

test('-D has only a listener, and an unset variable is named', () => {
  expect(parseForwardLine('-D *:1080', NAMES)).toEqual({ flag: 'D', spec: '*:1080', listen: tcp('*', 1080) });
  expect(() => parseForward('D', '1080:db:80')).toThrow('write [BIND:]PORT');
  expect(() => parseForward('L', '${PORT}')).toThrow('set PORT');
});

test('any text gives a usage failure, or endpoints that the wire takes and that read back the same', () => {
  const field = fc.oneof(fc.constantFrom('80', '22', '0', 'db', '*', '', '[::1]', '/a'), fc.string({ maxLength: 4 }));
  let accepted = 0;
  const property = fc.property(fc.array(field, { minLength: 1, maxLength: 5 }), (fields) => {
    let forward;
    try {
      forward = parseForward('R', fields.join(':'));
    } catch (error) {
      expect(error.status).toBe(EXIT_USAGE);
      return;
    }
    accepted++;
    const ends = [forward.listen, forward.to].map((end) => v.parse(Endpoint, end));
    if (ends.some((end) => /[:\\[ ]/.test(end.path ?? '') || end.host?.includes('\\'))) return;
    const again = parseForward('R', ends.map(formatEndpoint).join(':'));
    expect([again.listen, again.to]).toEqual(ends);
  });
  fc.assert(property, seeded(3000));
  expect(accepted).toBeGreaterThan(20);
});
