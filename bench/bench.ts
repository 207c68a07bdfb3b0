// `npm run bench [-- NAME...]`: measures mux beside dtach, tmux, zellij, ssh and mosh, and prints a table of ratios.

import { messageOf } from '../protocol/failure';
import { inNewWorld, type Row, type Scenario } from './measure';
import { FILES } from './scenarios/files';
import { LOAD } from './scenarios/load';
import { NEIGHBOUR } from './scenarios/neighbour';
import { NETWORK } from './scenarios/network';
import { OUTPUT } from './scenarios/output';
import { PICKER } from './scenarios/picker';
import { PORTS } from './scenarios/ports';
import { SAVING } from './scenarios/saving';
import { SCRIPT } from './scenarios/script';
import { SPLIT, WALL } from './scenarios/tiles';
import { TMUX } from './scenarios/tmux';
import { TYPING } from './scenarios/typing';
import { WEB } from './scenarios/web';

const SCENARIOS: Scenario[] = [
  ...OUTPUT,
  ...NETWORK,
  TYPING,
  ...PORTS,
  ...FILES,
  SPLIT,
  WALL,
  PICKER,
  NEIGHBOUR,
  SAVING,
  SCRIPT,
  TMUX,
  WEB,
  ...LOAD,
];

function table(rows: Row[]): string {
  const cells = [
    ['Work', 'mux', 'Peer', 'Ratio'],
    ...rows.map(({ work, ours, peer, ratio }) => [work, ours, peer, ratio]),
  ];
  const widths = cells[0]?.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0))) ?? [];
  cells.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return cells
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

async function main(names: string[]): Promise<number> {
  const unknown = names.find((name) => !SCENARIOS.some((scenario) => scenario.name === name));
  if (unknown) {
    console.error(
      `bench: there is no scenario "${unknown}"; choose from ${SCENARIOS.map(({ name }) => name).join(', ')}`,
    );
    return 2;
  }
  const chosen = SCENARIOS.filter(({ name }) => names.length === 0 || names.includes(name));
  const rows: Row[] = [];
  let status = 0;
  for (const [index, scenario] of chosen.entries()) {
    const began = Date.now();
    process.stderr.write(`[${index + 1}/${chosen.length}] ${scenario.name} ... `);
    try {
      rows.push(...(await inNewWorld(scenario.run)));
      console.error(`${Math.round((Date.now() - began) / 1000)} s`);
    } catch (error) {
      console.error(`failed: ${messageOf(error)}`);
      status = 1;
    }
  }
  console.log(`\n${table(rows)}`);
  return status;
}

main(process.argv.slice(2)).then((status) => process.exit(status));
