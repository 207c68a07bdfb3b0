// Builds dist/page/: everything that muxweb serves.
import { build } from 'esbuild';

export default function buildPage({ logLevel, metafile }) {
  return build({
    entryPoints: ['main.ts', 'index.html', 'icon.svg'].map((name) => `client/web/page/${name}`),
    outdir: 'dist/page',
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    loader: { '.html': 'copy', '.svg': 'copy' },
    logLevel,
    metafile,
  });
}
