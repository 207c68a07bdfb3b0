// The page can be read and pressed, in both themes and on a phone.
import { colord, extend } from 'colord';
import a11y from 'colord/plugins/a11y';
import { expect } from 'vitest';
import { WebHub } from '../rig/browser/browser';
import { PHONE, startSessions, test } from '../rig/browser/browser-fixture';

extend([a11y]);

/** Runs in the page. Each piece of text in sight, with its colour and the nearest background. */
function colouredTexts() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const found = [];
  while (walker.nextNode()) {
    const { parentElement: element, data: text } = walker.currentNode;
    // Box-drawing characters keep their colour.
    if (!/[^\s│]/.test(text) || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) continue;
    let behind = element;
    while (getComputedStyle(behind).backgroundColor === 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
    found.push([text, getComputedStyle(element).color, getComputedStyle(behind).backgroundColor]);
  }
  return found;
}

test.for(['light', 'dark'])(
  'all text reaches 4.5 to 1 in the %s theme, in the terminal and in a tile',
  async (colorScheme, { world, visit }) => {
    await startSessions(world, 'one');
    const pens = [30, 37, 90, 93, 97, '34;42', '30;41', '38;5;231', '38;2;20;20;20', 2, '2;33', '7;37', '47', '40'];
    const samples = pens.map((pen) => `\x1b[${pen}mpen\x1b[m \x1b[${pen}m│ pen\x1b[m `);
    // A tile is cropped, so the pens take three rows.
    const file = world.write(
      'colours',
      `${samples.map((text, at) => (at % 5 ? text : `\n${text}`)).join('')}\nshown\n`,
    );
    const tab = await visit((await WebHub.start(world)).url, { colorScheme });
    const expectReadable = async () => {
      const texts = await tab.page.evaluate(colouredTexts);
      const faint = texts.filter(
        ([, text, behind]) => colord(text).alpha() < 1 || colord(text).contrast(behind) < 4.49,
      );
      expect(faint.join('\n')).toBe('');
      expect(texts.filter(([text]) => text.includes('pen')).length).toBeGreaterThanOrEqual(2 * pens.length);
    };
    await tab.work('one');
    await tab.type(`cat ${file}`);
    await tab.expect('shown');
    await expectReadable();
    await tab.drag('│ pen', 1, 160);
    await expectReadable();
    await tab.chord('w');
    await tab.tile('one').getByText('shown').waitFor();
    await expectReadable();
  },
);

test('among twelve, a tile of a large session is a readable crop with the cursor in it', async ({ world, visit }) => {
  await startSessions(world, ...'abcdefghijk');
  await world.ok([
    'muxa',
    'new',
    '-s',
    'large',
    '--size',
    '200x60',
    '--',
    'sh',
    '-c',
    'seq 100; printf here; exec cat',
  ]);
  const tab = await visit((await WebHub.start(world)).url);
  await tab.tile('large').scrollIntoViewIfNeeded();
  const text = tab.tile('large').locator('.screen').getByText(/^here/);
  expect(await text.evaluate((span) => Number.parseFloat(getComputedStyle(span).fontSize))).toBeGreaterThanOrEqual(10);
  const [inner, outer] = [await text.boundingBox(), await tab.tile('large').boundingBox()];
  expect(inner.y + inner.height).toBeLessThan(outer.y + outer.height);

  // A long notification leaves the name its room.
  await world.ok(['muxa', 'send', '-s', 'large', '--enter', `\x1b]9;${'news '.repeat(30)}\x07`]);
  await tab.tile('large').locator('.note').getByText('news').waitFor();
  const name = tab.tile('large').locator('.name');
  expect(await name.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0);
});

test('on a phone, everything that can be pressed is 44 px each way', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const tab = await visit((await WebHub.start(world)).url, PHONE);
  const small = () =>
    tab.page
      .locator('button:visible, input:visible, select:visible')
      .evaluateAll((all) =>
        all
          .filter(({ offsetWidth, offsetHeight }) => Math.min(offsetWidth, offsetHeight) < 44)
          .map(({ outerHTML }) => outerHTML),
      );
  await tab.tile('one').waitFor();
  expect(await small()).toEqual([]);
  await tab.work('one');
  for (const button of ['Search', 'Hosts and sessions', 'New session on local']) {
    await tab.button(button).tap();
    expect(await small(), button).toEqual([]);
  }
});

test('the theme is kept when the port changes', async ({ world, visit }) => {
  const tab = await visit((await WebHub.start(world)).url);
  await tab.button('Theme: Auto').click();
  await tab.button('Theme: Light').click();
  await tab.page.goto((await WebHub.start(world)).url);
  await tab.button('Theme: Dark').waitFor();
});

test('a copy has the tabs that were printed, before the page attached and after', async ({ world, visit }) => {
  await startSessions(world, 'one');
  const print = (word) => String.raw`printf '\t${word}\t\033[44mx\ty\033[m    z\nabc\r\t${word}-%s\n' $?`;
  await world.ok(['muxa', 'run', '-s', 'one', print('before')]);
  const tab = await visit((await WebHub.start(world)).url);
  await tab.work('one');
  await tab.type(print('after'));
  await tab.expect('after-0');
  const inView = await tab.copy();
  await tab.chord('a');
  for (const copied of [inView, await tab.copy()])
    for (const word of ['before', 'after']) expect(copied).toContain(`\t${word}\tx\ty    z\nabc     ${word}-0\n`);
});
