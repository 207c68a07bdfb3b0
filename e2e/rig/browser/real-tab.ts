// A tab that can really be hidden. Playwright makes each page that it drives seem visible and focused, so this tab is in a
// profile that Playwright does not know, and is driven by the DevTools protocol alone.
import type { Browser, CDPSession } from 'playwright-core';
import type { Machine } from '../machine';
import { until } from '../wait';

/** The notifications are the browser's own. This only records them. */
const RECORD = `window.notified = [];
  window.Notification = class extends Notification {
    constructor(title, options) { super(title, options); notified.push(this.body); }
  }`;

export class RealTab {
  private calls = 0;

  private constructor(
    private readonly devtools: CDPSession,
    private readonly ids: { browserContextId: string; targetId: string; sessionId: string },
  ) {}

  /** The page may notify, and `notified` lists what it has shown. */
  static async open(browser: Browser, machine: Machine, url: string): Promise<RealTab> {
    const devtools = await browser.newBrowserCDPSession();
    const { browserContextId } = await devtools.send('Target.createBrowserContext');
    machine.site.defer(() => devtools.send('Target.disposeBrowserContext', { browserContextId }));
    await devtools.send('Browser.grantPermissions', { browserContextId, permissions: ['notifications'] });
    const { targetId } = await devtools.send('Target.createTarget', { url, browserContextId });
    const { sessionId } = await devtools.send('Target.attachToTarget', { targetId });
    const tab = new RealTab(devtools, { browserContextId, targetId, sessionId });
    await tab.until('document.querySelector(".host[data-state]")');
    await tab.evaluate(RECORD);
    return tab;
  }

  /** Opens another tab in front of this one. */
  async hide(): Promise<void> {
    const { browserContextId } = this.ids;
    await this.devtools.send('Target.createTarget', { url: 'about:blank', browserContextId });
    await this.until('document.hidden');
  }

  async show(): Promise<void> {
    await this.devtools.send('Target.activateTarget', { targetId: this.ids.targetId });
    await this.until('!document.hidden');
  }

  async until(expression: string): Promise<void> {
    await until(() => this.evaluate(`Boolean(${expression})`), expression);
  }

  evaluate(expression: string): Promise<unknown> {
    const { devtools } = this;
    const id = ++this.calls;
    const message = JSON.stringify({ id, method: 'Runtime.evaluate', params: { expression, returnByValue: true } });
    return new Promise((resolve, reject) => {
      const onMessage = (event: { message: string }) => {
        const reply = JSON.parse(event.message);
        if (reply.id !== id) return;
        devtools.off('Target.receivedMessageFromTarget', onMessage);
        resolve(reply.result?.result.value);
      };
      devtools.on('Target.receivedMessageFromTarget', onMessage);
      devtools.send('Target.sendMessageToTarget', { sessionId: this.ids.sessionId, message }).catch(reject);
    });
  }
}
