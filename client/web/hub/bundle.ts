// The page's files. They are read once and looked up by name, so no request's path ever reaches the file system.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { programFolder } from '../../../machine/installation';
import { failingWith } from '../../../protocol/failure';

export interface PageFile {
  type: string;
  body(nonce: string): string | Uint8Array;
}

function read(name: string): Buffer {
  return failingWith('no_page', 'the page is missing from this installation', 'install mux again', () =>
    readFileSync(join(programFolder(), 'page', name)),
  );
}

export function loadBundle(): Map<string, PageFile> {
  const html = read('index.html').toString();
  const fixed = (name: string, type: string): [string, PageFile] => {
    const bytes = read(name);
    return [`/${name}`, { type, body: () => bytes }];
  };
  return new Map([
    ['/', { type: 'text/html', body: (nonce) => html.replace('%NONCE%', nonce) }],
    fixed('main.js', 'text/javascript'),
    fixed('main.css', 'text/css'),
    fixed('icon.svg', 'image/svg+xml'),
  ]);
}
