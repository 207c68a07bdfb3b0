// Makes the page's one xterm, with its addons.
import { WebLinksAddon } from '@xterm/addon-web-links';
import { WebglAddon } from '@xterm/addon-webgl';
import { type ILinkHandler, Terminal } from '@xterm/xterm';
import { WIDTH_TABLE } from '../../../../terminal/width';
import { CONTRAST_MIN } from '../contrast';
import { find } from '../dom';
import { showNotice } from '../status/notices';
import { openable, URL_IN_TEXT } from './links';
import { silenceQueries } from './queries';
import { correctDomText, greyInsteadOfDim } from './readability';
import { keepClearedRows } from './scrollback';
import { allowXtermStyles } from './styling';
import { keepTabs } from './tabs';

function openLink(xterm: Terminal, text: string, open: (url: string) => void): void {
  // The click ended a selection inside the link.
  if (xterm.hasSelection()) return;
  const address = openable(text);
  if (address) open(address);
  else showNotice('This link is not http, https or mailto, so it stays closed');
}

/** A link's text need not be its address, so the address shows while the pointer is on it. */
function linkHandler(parent: HTMLElement, activate: ILinkHandler['activate']): ILinkHandler {
  return {
    allowNonHttpProtocols: true,
    activate,
    hover: (_, text) => parent.setAttribute('title', openable(text) ?? ''),
    leave: () => parent.removeAttribute('title'),
  };
}

/** WebGL that is emulated in software is slower than xterm's DOM renderer, which is also the fallback. */
function hasFastWebgl(): boolean {
  const context = document.createElement('canvas').getContext('webgl2', { failIfMajorPerformanceCaveat: true });
  const names = context?.getExtension('WEBGL_debug_renderer_info');
  const renderer: string = names ? context?.getParameter(names.UNMASKED_RENDERER_WEBGL) : '';
  context?.getExtension('WEBGL_lose_context')?.loseContext();
  return context !== null && !/swiftshader|llvmpipe/i.test(renderer);
}

function useWebgl(xterm: Terminal): void {
  const addon = new WebglAddon();
  addon.onContextLoss(() => addon.dispose());
  try {
    xterm.loadAddon(addon);
  } catch {
    addon.dispose();
  }
}

export function createXterm(parent: HTMLElement, open: (url: string) => void): Terminal {
  allowXtermStyles(find('#script').nonce ?? '');
  const { fontFamily, fontSize } = getComputedStyle(parent);
  const xterm = new Terminal({
    allowProposedApi: true,
    fontFamily,
    fontSize: Number.parseFloat(fontSize),
    lineHeight: 1.1,
    minimumContrastRatio: CONTRAST_MIN,
    logLevel: 'off',
    macOptionClickForcesSelection: true,
  });
  xterm.unicode.register(WIDTH_TABLE);
  xterm.unicode.activeVersion = WIDTH_TABLE.version;
  const activate = (_: MouseEvent, text: string) => openLink(xterm, text, open);
  xterm.options.linkHandler = linkHandler(parent, activate);
  xterm.loadAddon(new WebLinksAddon(activate, { urlRegex: URL_IN_TEXT }));
  greyInsteadOfDim(xterm);
  keepClearedRows(xterm);
  keepTabs(xterm);
  silenceQueries(xterm.parser);
  xterm.open(parent);
  correctDomText(parent);
  if (hasFastWebgl()) useWebgl(xterm);
  return xterm;
}
