// A daemon's advice names commands as they would be typed on its own machine. This makes them work from here.
import { Failure } from '../../protocol/failure';
import { targetWords } from '../../protocol/target';
import { shellQuote } from '../../protocol/text';
import type { Destination } from './destination';

const COMMAND = /`(muxd (?:log|status|keys|upgrade|stop)|muxa \w[^`]*|mux(?: ls| -s \S+)?)`/g;

function commandsFromHere(text: string, { target, sock, muxd }: Destination): string {
  if (target.kind === 'local') return text;
  const where = targetWords(target);
  const chosen = Object.entries(target.kind === 'ssh' ? { sock, muxd } : {});
  const flags = chosen.flatMap(([name, value]) => (value ? [`--${name}`, shellQuote(value)] : []));
  return text.replace(COMMAND, (whole, command: string) => {
    const [program] = command.split(' ');
    if (command.includes('--host')) return whole;
    // A key does not reach `muxd`.
    if (program === 'muxd' && target.kind !== 'ssh') return `${whole} on its machine`;
    return `\`${[command, ...flags, ...(program === 'mux' ? [] : ['--host']), where].join(' ')}\``;
  });
}

export function adviceFromHere(failure: Failure, destination: Destination): Failure {
  const { code, summary, advice, status } = failure;
  const changed = advice && commandsFromHere(advice, destination);
  return changed === advice ? failure : new Failure(code, summary, changed, status);
}
