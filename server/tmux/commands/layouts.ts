// The commands that lay a window out.
import { tmuxFailure } from '../../../protocol/tmux/failure';
import { parseLayout } from '../../../protocol/tmux/layout';
import { type Axis, leavesOf } from '../../../protocol/workspace/split-tree';
import type { Call, Command } from '../call';
import { type Layout, PRESETS, type Preset, spreadAround, withPreset, withResizedPane, withSize } from '../model/cells';
import { cellsOrShare } from '../model/options';
import { stepFrom } from '../model/targets';
import { layoutOf } from '../model/variables';
import type { Pane } from '../model/view';
import { layoutIn, setLayout } from './arrange';
import { lengthIn, wholeNumber, withinLimit } from './launch';

function presetLayout({ server }: Call, pane: Pane, preset: Preset): Layout {
  const lengths = (axis: Axis, available: number) => {
    const option = (of: string) =>
      cellsOrShare(server.options.get(`${of}-pane-${axis === 'rows' ? 'height' : 'width'}`, pane), available);
    return { main: option('main') ?? (axis === 'rows' ? 24 : 80), other: option('other') ?? 0 };
  };
  pane.window.note.preset = preset;
  return withPreset(layoutIn(pane.window), preset, lengths);
}

async function selectLayout(call: Call, pane: Pane, step: number): Promise<void> {
  const { flags } = call;
  const { window } = pane;
  const { note } = window;
  const last = PRESETS.find((each) => each === note.preset);
  const stepped = last ? stepFrom([...PRESETS], last, step) : PRESETS.at(step > 0 ? 0 : -1);
  const name = step ? stepped : flags.has('o') ? note.undo : (flags.operands[0] ?? last);
  const [preset, other] = PRESETS.filter((each) => name !== undefined && each.startsWith(name));
  let layout = layoutIn(window);
  if (flags.has('E')) layout = spreadAround(layout, pane.process.id);
  else if (preset && !other) layout = presetLayout(call, pane, preset);
  else if (name !== undefined) layout = withSize(parseLayout(name, leavesOf(layout.tree)), note.size);
  note.undo = layoutOf(window);
  call.edit([window], (set) => setLayout(set, window, { ...layout, size: withinLimit(layout.size) }));
  await call.setZoom(window, false);
}

async function resizePane(call: Call): Promise<void> {
  const { flags, server } = call;
  const pane = call.pane();
  const { window, process } = pane;
  if (flags.has('Z')) {
    const on = !server.isZoomed(window);
    if (on && window.panes.length > 1) await call.select(pane.id, { inWindowOnly: true });
    return call.setZoom(window, on);
  }
  if (flags.has('T')) throw tmuxFailure('mux cannot trim the rows below the cursor; leave out -T');
  const by = wholeNumber(flags.operands[0] ?? '1', 'adjustment', 1, 2 ** 31 - 1);
  const [width, height, side] = [flags.get('x'), flags.get('y'), ['L', 'R', 'U', 'D'].find((flag) => flags.has(flag))];
  let layout = layoutIn(window);
  const { cols, rows } = layout.size;
  if (width !== undefined)
    layout = withResizedPane(layout, process.id, 'columns', { to: lengthIn(width, 'width', cols) });
  if (height !== undefined)
    layout = withResizedPane(layout, process.id, 'rows', { to: lengthIn(height, 'height', rows) });
  if (side)
    layout = withResizedPane(layout, process.id, 'LR'.includes(side) ? 'columns' : 'rows', {
      by: 'LU'.includes(side) ? -by : by,
    });
  call.edit([window], (set) => setLayout(set, window, layout));
  await call.setZoom(window, false);
}

export const LAYOUT_COMMANDS: Command[] = [
  {
    name: 'select-layout',
    flags: 'Enopt:',
    operands: [0, 1],
    usage: '[-Enop] [-t target-pane] [layout-name]',
    run: (call) => selectLayout(call, call.pane(), call.flags.has('n') ? 1 : -Number(call.flags.has('p'))),
  },
  {
    name: 'next-layout',
    flags: 't:',
    usage: '[-t target-window]',
    run: (call) => selectLayout(call, call.window().active, 1),
  },
  {
    name: 'previous-layout',
    flags: 't:',
    usage: '[-t target-window]',
    run: (call) => selectLayout(call, call.window().active, -1),
  },
  {
    name: 'resize-pane',
    flags: 'DLRTt:Ux:y:Z',
    operands: [0, 1],
    usage: '[-DLRUZ] [-x width] [-y height] [-t target-pane] [adjustment]',
    run: resizePane,
  },
];
