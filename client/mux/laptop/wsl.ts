// Under WSL the user's desktop is Windows, so its clipboard and its browser are reached through Windows's PowerShell.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { codeOf, Failure } from '../../../protocol/failure';

/** Windows's folders are not on PATH after `sudo`, or with `appendWindowsPath=false` in wsl.conf. */
const USUAL_FOLDER = '/mnt/c/Windows/System32/WindowsPowerShell/v1.0';

/** PowerShell can take seconds to start for the first time. */
const POWERSHELL_MS = 15_000;

/** Someone who has come over ssh does not sit at that Windows. */
export function isAtWindows({ WSL_DISTRO_NAME, SSH_CONNECTION } = process.env): boolean {
  return Boolean(WSL_DISTRO_NAME) && !SSH_CONNECTION;
}

/** Resolves with what the script prints. The script has `input` in `$text`, so nothing in it is ever read as code. */
export async function powerShell(script: string, input = '', maxBuffer?: number): Promise<string> {
  // Base64 gets past the console's code page, which is seldom UTF-8.
  const read = '$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd()))';
  const args = ['-NoProfile', '-NonInteractive', '-Command', `$ErrorActionPreference = 'Stop'; ${read}; ${script}`];
  const env = { ...process.env, PATH: `${process.env.PATH}:${USUAL_FOLDER}` };
  try {
    const running = promisify(execFile)('powershell.exe', args, {
      env,
      cwd: '/',
      timeout: POWERSHELL_MS,
      ...(maxBuffer && { maxBuffer }),
    });
    running.child.stdin?.on('error', () => {}).end(Buffer.from(input).toString('base64'));
    return (await running).stdout;
  } catch (error) {
    if (codeOf(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw error;
    const said = (error as { stderr?: string }).stderr?.trim().split(/\r?\n/)[0];
    const cause = said || (codeOf(error) === 'ENOENT' ? 'it was not found' : 'it gave no reason');
    throw new Failure('failed', `powershell.exe failed (${cause})`, 'check that it runs in this shell');
  }
}
