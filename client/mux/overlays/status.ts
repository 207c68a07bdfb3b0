// The overlay that says why a tile is not live: its session has ended, its link is down, or ssh is asking something.

import { stripControls } from '../../../protocol/text';
import { wrap } from '../../../terminal/paint/line';
import { describeEnd, describeExit } from '../../core/attachment';
import type { Keymap } from '../../keymap';
import { type LinkProblem, linkProblemOf } from '../describe';
import { bad, noticeBar } from '../styles';
import type { Tile } from '../tile';
import { bars, lineOverlay, type Overlay } from './overlay';

/** `headline` goes above a link's problem. On the wall the tile's title says as much. */
export function statusOverlay(
  { host, ending, restorable }: Tile,
  keymap: Keymap<'terminal'>,
  now: number,
  headline?: (problem: LinkProblem) => string,
): Overlay | undefined {
  if (ending) {
    const what = 'status' in ending ? describeExit(ending.status) : stripControls(ending.failure.message);
    const dismiss = `${keymap.describe('dismiss-tile')} dismisses this tile`;
    const texts =
      restorable && ending.kept ? [describeEnd(ending.kept), 'Enter restarts it', dismiss] : [what, dismiss];
    return {
      panel: (width) => ({ lines: texts.flatMap((text) => wrap(text, width - 1)).map((row) => bad(` ${row}`)) }),
    };
  }
  const problem = linkProblemOf(host.client.state, now);
  const top = problem && headline ? [headline(problem)] : [];
  if (host.question) return lineOverlay(host.question, noticeBar, [...top, ...host.sshMessages]);
  const texts = [...top, ...(problem?.reason ? [problem.reason] : []), ...host.sshMessages];
  return problem && { panel: (width) => bars(texts, width, noticeBar) };
}
