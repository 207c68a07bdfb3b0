// Reads the image on this machine's clipboard into a file. Only the `paste-image` chord calls this.
import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf, Failure } from '../../../../protocol/failure';
import { isAtWindows, powerShell } from '../wsl';

/** An uncompressed screenshot of an 8K display has 100 MB. */
export const IMAGE_BYTES_MAX = 128 * 1024 * 1024;

/** How long the program that owns the clipboard has to hand the image over. */
const READ_MS = 10_000;

/** The types that are taken, best first. Each is also the file's extension. */
const IMAGE_TYPES = ['png', 'jpeg', 'webp', 'gif', 'bmp'];

const WAYLAND = { program: 'wl-paste', from: 'wl-clipboard', list: ['--list-types'], read: ['--no-newline', '--type'] };
const XCLIP_READ = ['-selection', 'clipboard', '-out', '-target'];
const X11 = { program: 'xclip', from: 'xclip', list: [...XCLIP_READ, 'TARGETS'], read: XCLIP_READ };

/** How the two programs say that the clipboard is empty. */
const EMPTY = /not available|nothing is copied|no selection/i;

/** Prints the image as a PNG in base64, or nothing. WSLg's own copy of the clipboard has only a BMP, which few programs take. */
const WINDOWS_READ = [
  'Add-Type -AssemblyName System.Windows.Forms, System.Drawing',
  '$image = [Windows.Forms.Clipboard]::GetImage()',
  'if (-not $image) { exit }',
  '$png = New-Object IO.MemoryStream',
  '$image.Save($png, [Drawing.Imaging.ImageFormat]::Png)',
  '[Console]::Out.Write([Convert]::ToBase64String($png.ToArray()))',
].join('; ');

function refuseIfTooLarge(error: unknown): void {
  if (codeOf(error) !== 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return;
  throw new Failure('too_large', `the image is over ${IMAGE_BYTES_MAX >> 20} MB`, 'save it, and upload the file');
}

async function save(image: Buffer, type: string): Promise<string[]> {
  if (image.length === 0) return [];
  const path = join(await mkdtemp(join(tmpdir(), 'mux-image-')), `clipboard.${type}`);
  await writeFile(path, image, { mode: 0o600 });
  return [path];
}

async function saveFromWindows(): Promise<string[]> {
  const encoded = await powerShell(WINDOWS_READ, '', Math.ceil(IMAGE_BYTES_MAX / 3) * 4).catch((error) => {
    refuseIfTooLarge(error);
    throw error;
  });
  return save(Buffer.from(encoded, 'base64'), 'png');
}

async function output({ program, from }: typeof X11, args: string[]): Promise<Buffer> {
  const options = { encoding: 'buffer', timeout: READ_MS, maxBuffer: IMAGE_BYTES_MAX } as const;
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new Failure('failed', `pasting an image needs ${program}`, `install ${from}`);
    refuseIfTooLarge(error);
    const said = String((error as { stderr?: Buffer }).stderr ?? '').trim();
    if (EMPTY.test(said)) return Buffer.alloc(0);
    throw new Failure('failed', `cannot read the clipboard (${said || 'it does not answer'})`, 'copy the image again');
  }
}

async function saveFromDesktop(): Promise<string[]> {
  const { WAYLAND_DISPLAY, DISPLAY } = process.env;
  if (!WAYLAND_DISPLAY && !DISPLAY)
    throw new Failure('failed', 'there is no clipboard here, since mux has no display', 'run mux on your own machine');
  const tool = WAYLAND_DISPLAY ? WAYLAND : X11;
  // Some owners answer a request for any type with their text, so ask what there is first.
  const offered = String(await output(tool, tool.list)).split('\n');
  const type = IMAGE_TYPES.find((each) => offered.includes(`image/${each}`));
  return type ? save(await output(tool, [...tool.read, `image/${type}`]), type) : [];
}

/** Calls `use` with the temporary file of each image, or with none, and removes the files afterwards. */
export async function withClipboardImages(use: (paths: string[]) => Promise<void>): Promise<void> {
  const paths =
    process.platform === 'darwin'
      ? await (await import('clipboard-image')).readClipboardImages()
      : await (isAtWindows() ? saveFromWindows() : saveFromDesktop());
  const remove = () => paths[0] && rmSync(dirname(paths[0]), { recursive: true, force: true });
  process.on('exit', remove);
  try {
    await use(paths);
  } finally {
    process.off('exit', remove);
    remove();
  }
}
