// The tmux language of protocol/tmux/, against the real tmux.
import { expect } from 'vitest';
import { messageOf } from '../../protocol/failure';
import { parseFlags } from '../../protocol/tmux/flags';
import { expandFormat, type FormatScope } from '../../protocol/tmux/format';
import { formatLayout, layoutCells, parseLayout } from '../../protocol/tmux/layout';
import { COMMAND_NAMES, commandName } from '../../protocol/tmux/names';
import { parseCommands } from '../../protocol/tmux/parse';
import { textWidth } from '../../terminal/width';
import { need, type World } from '../rig';
import { test } from '../rig/fixture';

async function realTmux(world: World) {
  const argv = [need('tmux'), '-u', '-S', `${world.home}/tmux`, '-f', '/dev/null'];
  const tmux = async (...args: string[]) => {
    const { stdout, stderr } = await world.run([...argv, ...args], { env: { FRUIT: 'a plum' } });
    return (stdout + stderr).replace(/\n$/, '');
  };
  await tmux('new', '-d', '-s', 'api', '-n', 'edit', '-x', '200', '-y', '50', 'cat');
  return tmux;
}

function outcome(action: () => string): string {
  try {
    return action();
  } catch (error) {
    return messageOf(error);
  }
}

const OPTIONS = {
  '@a': 'apple pie',
  '@path': '/usr/local/bin/',
  '@zero': '0',
  '@empty': '',
  '@wide': '日本語x',
  '@inner': '#S %Y #{@a}',
  '@time': '1700000000',
  '@odd': `a#b $x "y" it's`,
  '@styled': '#[bold]ab##c#[none]de',
};

const FORMATS = String.raw`
#S:#W ## #, #} #x #
a#{nothing}b #{@a
#[fg=red]x ##[y ###[z
#{?@a,yes,no} #{?@zero,yes,no} #{?@empty,yes,no} #{?nothing,yes,no} #{?1,yes,no} #{?#{@a},y#,es,no}
a#{?@a,yes}b
#{?@zero,a,b,c} #{?#{==:#S,api},#{?@zero,1,2},3}
#{==:a,a} #{!=:a,a} #{<:a,b} #{>:10,9} #{<=:a,a} #{>=:a,b} #{||:0,} #{&&:1,x} #{==:,}
a#{==:a}b
#{m:app*,#{@a}} #{m:*PIE,#{@a}} #{m/i:*PIE,#{@a}} #{m:a?[o-q]*e,#{@a}} #{m:[!a]*,#{@a}} #{m:a.c,abc} #{m:,}
#{m/r:^a.+e$,#{@a}} #{m/ri:PIE,#{@a}} #{m/r:[[:digit:]],a1} #{m/r:(,a} #{m/r:a\-b,a-b}
#{=3:@a}|#{=-3:@a}|#{=/3/...:@a}|#{=/-3/...:@a}|#{=/30/...:@a}|#{=3:@wide}|#{=-3:@wide}|#{=x:@a}|#{=3:@styled}
#{p12:@a}|#{p-12:@a}|#{p9:@wide}|#{=3;p5:@a}|#{n:@wide}|#{w:@wide}|#{n:#{@a}x}|#{w:@styled}
#{s/p/P/:@a} #{s/(a)(p+)/\2\1/:@a} #{s/P/_/i:@a} #{s|/|-|:@path} #{s/a/b/;s/b/c/:@a} #{s/ .*//:@a} #{s/e$/E/:@a}
#{b:@path} #{d:@path} #{b:@a} #{d:@a} #{b;=2:@path} #{b:nothing}.
#{q:@odd} #{q/e:@odd} #{l:#{@a},#S} #{E:@inner} #{T:@inner} #{@inner}
#{t:@time} #{t/f/%Y-%m-%d %H#:%M:@time} #{t/p:@time} #{t:@zero}.
#{e|+:1,2} #{e|*|f:1.5,3} #{e|/|f|3:1,3} #{e|/:7,2} #{e|m:7,4} #{e|-:1,5} #{e|<:9,10} #{e|+:x,1}. #{e|==|f:1,1}
#{a:65} #{a:7}. #{c:red} #{c:colour100} #{c:colour240} #{c:nothing}.
#{S:<#S>} #{W:#W,[#W]} #{N/s:api} #{N/s:web} #{N:edit} #{N/w:x}
#{z:@a}. #{:@a} #{} #{#{@a}}`
  .trim()
  .split('\n');

test('formats expand as in tmux', async ({ world }) => {
  const tmux = await realTmux(world);
  await tmux(...Object.entries(OPTIONS).flatMap((option) => ['set', '-g', ...option, ';']));
  const values: Record<string, string> = { ...OPTIONS, session_name: 'api', window_name: 'edit' };
  const scope: FormatScope = { lookup: (name) => values[name], each: () => [{ scope, active: true }] };
  for (const format of FORMATS) {
    const ours = expandFormat(format, scope, { measure: textWidth });
    expect.soft(ours, format).toBe(await tmux('list-panes', '-F', format));
  }
  const dated = '%Y %y %m %b %B %C %% %D %F %j %e %a %A %u %z %-d %Q %1';
  expect(expandFormat(dated, scope, { time: true })).toBe(await tmux('display', '-p', dated));
});

const WORDS = [
  ...String.raw`plain # a comment
a#b
'a "b" \n $FRUIT'x
"a 'b' \t \e \$ \" $FRUIT $ $9"
\101\303\251\u00e9\s\;
~/x
"~"
'~'
a~
%12
a{b
"unclosed
\400
\u12zz
%wrong
a}`.split('\n'),
  '${FRUIT}s$NOTHING',
  '${FRUIT',
  'a\\\nb',
  '"a\n   b\n  # gone\n #{kept}"',
];

test('words are cut as in tmux', async ({ world }) => {
  const tmux = await realTmux(world);
  const variable = (name: string) => ({ HOME: world.home, FRUIT: 'a plum' })[name];
  for (const word of WORDS) {
    const text = `set -g @x ${word}`;
    const file = world.write('words.conf', text);
    const ours = outcome(() => parseCommands(text, { variable, file })[0]?.words[3] ?? '');
    expect.soft(ours, word).toBe((await tmux('source', file)) || (await tmux('show', '-gv', '@x')));
  }
});

test('names and flags fail in the words of tmux', async ({ world }) => {
  const tmux = await realTmux(world);
  const listed = await tmux('list-commands', '-F', '#{command_list_name} #{command_list_alias}');
  expect(COMMAND_NAMES.map(([name, alias = '']) => `${name} ${alias}`)).toEqual(listed.split('\n'));
  for (const word of ['kill', 'frobnicate', 'list-p-']) expect(outcome(() => commandName(word))).toBe(await tmux(word));
  const usage = '[-t target-window] new-name';
  const syntax = { name: 'rename-window', flags: 't:', operands: [1, 1], usage } as const;
  for (const args of [[], ['a', 'b'], ['-x'], ['--long'], ['-?'], ['a', '-tapi'], ['--']]) {
    const ours = outcome(() => parseFlags(syntax, args).operands.join());
    expect.soft(ours, args.join(' ')).toBe(await tmux('renamew', ...args));
  }
});

test('a layout string of tmux comes back unchanged, and a wrong one gets its error', async ({ world }) => {
  const tmux = await realTmux(world);
  await tmux(...'splitw -h -l 33 cat ; splitw -l 7 cat ; splitw -h cat ; splitw -t %0 cat'.split(' '));
  const panes = (await tmux('list-panes', '-F', '#D')).split('\n');
  for (const next of ['tiled', 'main-vertical', 'even-horizontal', 'tiled']) {
    const layout = await tmux('display', '-p', '#{window_layout}');
    const { tree, size } = parseLayout(layout, panes);
    expect(formatLayout(tree, layoutCells(tree, size), (id) => Number(id.slice(1)))).toBe(layout);
    await tmux('select-layout', next);
  }
  for (const layout of ['0000,80x24,0,0,0', 'b25d,80x24,0,0,0']) {
    expect.soft(outcome(() => JSON.stringify(parseLayout(layout, panes)))).toBe(await tmux('select-layout', layout));
  }
});
