// The page, in Chromium.
import { setTimeout as sleep } from 'node:timers/promises';
import { PROMPT } from '../../e2e/rig';
import { launchBrowser, WebHub, WebPage } from '../../e2e/rig/browser/browser';
import { medians, ms, plainRow, type Scenario, timed, timeRow } from '../measure';
import { ENDLESS } from '../workloads';

export const WEB: Scenario = {
  name: 'web',
  async run(world) {
    await world.ok(['muxa', 'new', '-s', 'work']);
    const { url } = await WebHub.start(world);
    const browser = await launchBrowser();
    try {
      const inNewTab = (action: (tab: WebPage) => Promise<number>) => async () => {
        const tab = await WebPage.blank(browser, world);
        return action(tab).finally(() => tab.page.close());
      };
      const open = async (tab: WebPage) => {
        await tab.page.goto(url);
        await tab.work('work');
      };
      const [ours, blank] = await medians(
        5,
        inNewTab((tab) => timed(() => open(tab))),
        inNewTab((tab) =>
          timed(() => tab.page.goto('data:text/html,<button>a</button>').then(() => tab.button('a').click())),
        ),
      );
      const interrupt = async (tab: WebPage) => {
        await open(tab);
        await tab.type(ENDLESS);
        await sleep(3000);
        return timed(() => tab.page.keyboard.press('Control+c').then(() => tab.expect(PROMPT)));
      };
      const [stopped] = await medians(3, inNewTab(interrupt));
      return [
        timeRow('The page, from its URL through a click to a prompt', ours, 'a page with one button', blank),
        plainRow('Ctrl-C in a flood, in the page', ms(stopped)),
      ];
    } finally {
      await browser.close();
    }
  },
};
