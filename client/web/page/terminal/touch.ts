// Scrolling by finger, which xterm 6 does not do itself.
import type { Terminal } from '@xterm/xterm';

/** The scrollback moves. A full-screen program gets the wheel, which xterm turns into arrows or mouse reports. */
function scroll(xterm: Terminal, lines: number, { clientX, clientY }: Touch): void {
  if (xterm.buffer.active.type === 'normal' && xterm.modes.mouseTrackingMode === 'none') {
    xterm.scrollLines(lines);
    return;
  }
  const wheel = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
  for (let line = 0; line < Math.abs(lines); line++) xterm.element?.dispatchEvent(new WheelEvent('wheel', wheel));
}

export function scrollByTouch(xterm: Terminal, parent: HTMLElement): void {
  let fromY = 0;
  const onMove = (event: TouchEvent) => {
    const [touch, another] = event.touches;
    if (!touch || another) return;
    const lineHeight = parent.clientHeight / xterm.rows;
    const lines = Math.trunc((fromY - touch.clientY) / lineHeight);
    fromY -= lines * lineHeight;
    if (lines !== 0) scroll(xterm, lines, touch);
  };
  parent.addEventListener('touchstart', ({ touches }) => {
    fromY = touches[0]?.clientY ?? 0;
  });
  parent.addEventListener('touchmove', onMove);
}
