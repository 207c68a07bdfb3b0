// Vitest's `test`, with one Chromium for a whole file, and the usual first steps of a test of the page.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import { CREATE } from '../../../protocol/requests';
import { test as base } from '../fixture';
import type { Machine } from '../machine';
import { PROMPT } from '../terminal/term';
import { until } from '../wait';
import { RawClient } from '../wire/raw-client';
import { launchBrowser, WebPage } from './browser';

export const PHONE = { viewport: { width: 320, height: 600 }, isMobile: true, hasTouch: true };

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

export function sharedBrowser(): Promise<Browser> {
  browser ??= launchBrowser();
  return browser;
}

type Visit = (
  url: string,
  options?: BrowserContextOptions & { script?: string; movableClock?: boolean },
) => Promise<WebPage>;

/** `visit` opens a URL in a new profile, after its `script`. A page that had an error fails the test. */
export const test = base.extend<{ visit: Visit }>({
  visit: async ({ world }, use) => {
    const tabs: WebPage[] = [];
    await use(async (url, { script, movableClock, ...options } = {}) => {
      const tab = await WebPage.blank(await sharedBrowser(), world, options);
      tabs.push(tab);
      if (script) await tab.page.addInitScript(script);
      if (movableClock) await tab.page.clock.install();
      await tab.page.goto(url);
      return tab;
    });
    expect(tabs.flatMap(({ problems }) => problems)).toEqual([]);
  },
});

/** Starts shells of 80 by 24 that no client is attached to, in a daemon that listens and so outlasts them. */
export async function startSessions(machine: Machine, ...names: string[]): Promise<void> {
  await machine.listen('ws');
  const { caller } = await RawClient.connect(machine);
  const launch = { env: machine.env, cwd: machine.site.dir };
  for (const name of names) await caller.call(CREATE, { name, launch, size: { cols: 80, rows: 24 } });
}

/** Runs a command in the shell that the page has open, and returns what it printed. */
export async function outputOf(tab: WebPage, machine: Machine, command: string): Promise<string> {
  const file = machine.site.freshPath('out');
  await tab.type(`{ ${command}; } >${file}.part 2>&1; mv ${file}.part ${file}`);
  await until(() => existsSync(file), `\`${command}\` to finish`);
  return readFileSync(file, 'utf8').trim();
}

/** Each program reads raw keys, and writes them to the file of its session's name. */
export async function startRecorders(machine: Machine, ...names: string[]): Promise<(name: string) => string> {
  const fileOf = (name: string) => join(machine.home, name);
  for (const name of names) {
    const script = `stty raw -echo; : >${fileOf(name)}; printf '${PROMPT}'; cat >${fileOf(name)}`;
    await machine.ok(['muxa', 'new', '-s', name, '--', 'sh', '-c', script.replace('%', '%%')]);
  }
  return (name) => readFileSync(fileOf(name), 'utf8');
}
