// Packs the files of this installation that a host needs into a gzipped tar archive.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { packageFolder, programPath } from '../../../machine/installation';
import { Failure, ignoringErrors } from '../../../protocol/failure';
import { QUICHE_MODULE } from '../../../transport/quic/quiche';
import { BUILD_WITH_NPM } from './messages';

const QUIC = '@infisical/quic';

/** A file on this machine, and its path in the archive. */
type Source = [file: string, path: string];

function findPackage(name: string, from = programPath('mux')): string | undefined {
  return ignoringErrors(() => createRequire(from).resolve(`${name}/package.json`));
}

/** The files at or below each of `names` in `folder`. Missing names are skipped, and so are source maps and tests, and code caches, which suit only this machine's Node. */
function gather(folder: string, under: string, names: string[]): Source[] {
  return names.flatMap((name): Source[] => {
    const file = join(folder, name);
    const stat = statSync(file, { throwIfNoEntry: false });
    if (stat?.isDirectory()) return gather(file, join(under, name), readdirSync(file));
    return stat && !/\.(map|test\.js|cache)$/.test(name) ? [[file, join(under, name)]] : [];
  });
}

function dependency(name: string, packageFile: string, parts: string[]): Source[] {
  return gather(dirname(packageFile), join('node_modules', name), ['package.json', 'LICENSE', ...parts]);
}

/** npm installs the QUIC binary for this machine's platform only, so a host of another platform gets none. */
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
  throw new Failure('unsupported', `${where} is ${platform}, for which this mux has no pty module`, BUILD_WITH_NPM);
}

export async function archiveOf(sources: Source[]): Promise<Buffer> {
  const { create } = await import('tar/create');
  const paths = new Map(sources);
  const pathInArchive = (file: string) => paths.get(resolve('/', file)) ?? file;
  const files = sources.map(([file]) => `.${file}`);
  const options = {
    cwd: '/',
    sync: true,
    gzip: true,
    strict: true,
    follow: true,
    portable: true,
    noMtime: true,
  } as const;
  const onWriteEntry = (entry: { path: string; linkpath?: string }) => {
    entry.path = pathInArchive(entry.path);
    // pnpm stores equal files as hard links of one another.
    entry.linkpath &&= pathInArchive(entry.linkpath);
  };
  return create({ ...options, onWriteEntry }, files).concat();
}

export async function packFor(platform: string, where: string): Promise<{ archive: Buffer; hasQuic: boolean }> {
  const pty = requirePty(platform, where);
  const quic = quicSources(platform);
  const archive = await archiveOf([
    ...gather(packageFolder(), '', ['package.json', 'LICENSE', 'dist']),
    ...dependency('node-pty', pty, ['lib', join('prebuilds', platform)]),
    ...quic,
  ]);
  return { archive, hasQuic: quic.length > 0 };
}
