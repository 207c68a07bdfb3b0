// The page's entry point.
import '@xterm/xterm/css/xterm.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/sidebar.css';
import './styles/wall.css';
import './styles/session.css';
import './styles/overlays.css';
import { App } from './app';
import { lock } from './status/notices';
import { tabValue } from './storage';

/** On iOS the keyboard covers the page instead of shrinking it, and would hide the prompt and the key row. */
visualViewport?.addEventListener('resize', () => {
  if (visualViewport?.scale !== 1) return;
  document.body.style.maxHeight = `${visualViewport.height}px`;
  scrollTo(0, 0);
});

/** The token arrives in the URL's fragment, and is kept where only this tab and this port can read it. */
function takeToken(): string | undefined {
  const kept = tabValue('token');
  // Pasting a new URL over this one changes only the fragment, which loads nothing by itself.
  addEventListener('hashchange', () => location.reload());
  const given = location.hash.slice(1);
  if (!given) return kept.get();
  kept.set(given);
  history.replaceState(null, '', location.pathname);
  return given;
}

const token = takeToken();
if (token) new App(token);
else lock('This page needs its token; open the whole URL that muxweb printed');
