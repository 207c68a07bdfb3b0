// The overlays that say why a tile is not live: its session has ended, its link is down, or ssh is asking something.

import { wrap } from '../../../terminal/paint/line';
import { type LinkProblem, linkProblemOf } from '../../core/describe';
import { bad, noticeBar } from '../styles';
import type { Tile } from '../tile';
import { bars, lineOverlay, type Overlay } from './overlay';

export function endingOverlay(texts: string[]): Overlay {
  return {
    isEnding: true,
    panel: (width) => ({ lines: texts.flatMap((text) => wrap(text, width - 1)).map((row) => bad(` ${row}`)) }),
  };
}

/** `headline` makes a line above the link's problem. The wall needs none, since the tile's title has the same words. */
export function statusOverlay(
  { host }: Tile,
  now: number,
  headline?: (problem: LinkProblem) => string,
): Overlay | undefined {
  const problem = linkProblemOf(host.client.state, now);
  const top = problem && headline ? [headline(problem)] : [];
  if (host.question) return lineOverlay(host.question, noticeBar, [...top, ...host.sshMessages]);
  const texts = [...top, ...(problem?.reason ? [problem.reason] : []), ...host.sshMessages];
  return problem && { panel: (width) => bars(texts, width, noticeBar) };
}
