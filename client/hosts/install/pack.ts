// Gathers the files of this installation that a host needs.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packageFolder, programPath } from '../../../machine/installation';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import { QUICHE_MODULE } from '../../../transport/quic/quiche';
import type { Manifest } from './messages';

const QUIC = '@infisical/quic';

/** A file here, and its path in the installation. */
type Source = [file: string, path: string];

export interface Pack {
  manifest: Manifest;
  packed: Buffer;
  hasQuic: boolean;
}

function findPackage(name: string, from = programPath('mux')): string | undefined {
  return ignoringErrors(() => createRequire(from).resolve(`${name}/package.json`));
}

/** The named files and folders of a package. Those that it lacks are left out, as are source maps and tests. */
function gather(folder: string, under: string, names: string[]): Source[] {
  return names.flatMap((name): Source[] => {
    const file = join(folder, name);
    const stat = statSync(file, { throwIfNoEntry: false });
    if (stat?.isDirectory()) return gather(file, join(under, name), readdirSync(file));
    return stat && !/\.(map|test\.js)$/.test(name) ? [[file, join(under, name)]] : [];
  });
}

function dependency(name: string, packageFile: string, parts: string[]): Source[] {
  return gather(dirname(packageFile), join('node_modules', name), ['package.json', 'LICENSE', ...parts]);
}

/** npm installs only this machine's binary, so a host of another kind goes without. */
function quicSources(platform: string): Source[] {
  const loader = findPackage(QUIC);
  const name = `${QUIC}-${platform}`;
  const binary = loader && findPackage(name, loader);
  if (!loader || !binary) return [];
  return [
    ...dependency(QUIC, loader, [QUICHE_MODULE.slice(QUIC.length + 1)]),
    ...dependency(name, binary, ['node.napi.node']),
  ];
}

/** Throws where this installation has no pty module for that platform. Returns node-pty's package file. */
export function requirePty(platform: string, where: string): string {
  const pty = findPackage('node-pty');
  if (pty && /^(linux|darwin)-\w+$/.test(platform) && existsSync(join(dirname(pty), 'prebuilds', platform))) return pty;
  const advice = 'install mux there with npm, which builds one';
  throw new Failure('unsupported', `${where} is ${platform}, for which this mux has no pty module`, advice);
}

export function packFor(platform: string, where: string): Pack {
  const pty = requirePty(platform, where);
  const quic = quicSources(platform);
  const sources = [
    ...gather(packageFolder(), '', ['package.json', 'LICENSE', 'dist']),
    ...dependency('node-pty', pty, ['lib', join('prebuilds', platform)]),
    ...quic,
  ].map(([file, path]) => ({ path, content: readFileSync(file), executable: (statSync(file).mode & 0o100) !== 0 }));
  const packed = gzipSync(Buffer.concat(sources.map(({ content }) => content)));
  const files = sources.map(({ content, ...file }) => ({ ...file, size: content.length }));
  return { manifest: { files, packedSize: packed.length }, packed, hasQuic: quic.length > 0 };
}
