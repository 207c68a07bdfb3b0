// Scrolling by finger, which xterm 6 does not do itself.
import type { Terminal } from '@xterm/xterm';
import type { Stage } from './stage';

/** The scrollback moves. A full-screen program gets the wheel, which xterm turns into arrows or mouse reports. */
function scroll(xterm: Terminal, lines: number, { clientX, clientY }: Touch): void {
  if (xterm.buffer.active.type === 'normal' && xterm.modes.mouseTrackingMode === 'none') {
    xterm.scrollLines(lines);
    return;
  }
  const wheel = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
  for (let line = 0; line < Math.abs(lines); line++) xterm.element?.dispatchEvent(new WheelEvent('wheel', wheel));
}

export function scrollByTouch(xterm: Terminal, parent: HTMLElement, stage: Stage): void {
  let from = { x: 0, y: 0 };
  const onMove = (event: TouchEvent) => {
    const [touch, another] = event.touches;
    if (!touch || another) return;
    const [right, down] = [from.x - touch.clientX, from.y - touch.clientY];
    const panned = stage.scrollsBy(down) ? down : 0;
    const lines = Math.trunc((down - panned) / stage.cell.height);
    stage.scrollBy(right, panned);
    from = { x: touch.clientX, y: from.y - panned - lines * stage.cell.height };
    if (lines !== 0) scroll(xterm, lines, touch);
  };
  parent.addEventListener('touchstart', ({ touches: [touch] }) => {
    from = { x: touch?.clientX ?? 0, y: touch?.clientY ?? 0 };
  });
  parent.addEventListener('touchmove', onMove);
}
