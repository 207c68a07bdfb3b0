// The page's entry point.
import '@xterm/xterm/css/xterm.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/sidebar.css';
import './styles/wall.css';
import './styles/work.css';
import './styles/overlays.css';
import { App } from './app';
import { lock } from './notices';
import { takeToken } from './token';

/** On iOS the keyboard covers the page instead of shrinking it, and would hide the prompt and the key row. */
visualViewport?.addEventListener('resize', () => {
  if (visualViewport?.scale !== 1) return;
  document.body.style.maxHeight = `${visualViewport.height}px`;
  scrollTo(0, 0);
});

const token = takeToken();
if (token) new App(token);
else lock('this page needs its token; open the whole URL that muxweb printed');
