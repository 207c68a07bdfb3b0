// Puts the text that the user has copied on the clipboard, and says so if it may not have got there.
//
// The text goes to the terminal as OSC 52, which also works from the far end of ssh. GNOME Terminal, the other VTE
// terminals and Apple's Terminal ignore that, so the text goes to this machine's clipboard too, if it has one.
import { codeOf, messageOf } from '../../../protocol/failure';
import type { CommandContext } from '../command-context';
import { isAtWindows, powerShell } from '../laptop/wsl';

let hasWarned = false;

/** A Mac that is reached over ssh has a clipboard, but it is not the user's. A forwarded X display is. */
function hasDesktop({ DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env): boolean {
  if (process.platform === 'darwin' || WSL_DISTRO_NAME) return !SSH_CONNECTION;
  return Boolean(DISPLAY || WAYLAND_DISPLAY);
}

function ignoresOsc52({ VTE_VERSION, TERM_PROGRAM, TERM } = process.env): boolean {
  return Boolean(VTE_VERSION) || TERM_PROGRAM === 'Apple_Terminal' || TERM === 'linux';
}

/** Resolves with what stood in the way, if anything did. */
async function writeToDesktop(text: string): Promise<string | undefined> {
  if (!hasDesktop()) return 'mux has no display here';
  try {
    if (isAtWindows()) await powerShell('Set-Clipboard -Value $text', text);
    else await (await import('tinyclip')).writeText(text);
    return undefined;
  } catch (error) {
    const missing = error instanceof Error && ['ENOENT', 'EPIPE'].includes(codeOf(error.cause) ?? '');
    return missing ? `install ${process.env.WAYLAND_DISPLAY ? 'wl-clipboard' : 'xclip'}` : messageOf(error);
  }
}

export async function copyToClipboard(context: CommandContext, text: string): Promise<void> {
  context.terminal.alert('clipboard', `\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  const obstacle = await writeToDesktop(text);
  if (!obstacle) return;
  const instead = `${context.ui.keymap.describe('paste')} pastes it`;
  if (ignoresOsc52()) context.notice(`the text has not reached the clipboard (${obstacle}); ${instead}`);
  else if (!hasWarned && (hasDesktop() || process.env.SSH_CONNECTION)) {
    // Nothing says which terminal this is, and most do take OSC 52, so once is enough.
    hasWarned = true;
    context.notice(`the text reaches the clipboard only if this terminal takes OSC 52 (${obstacle}); ${instead}`);
  }
}
