// A daemon suggests commands as they would be typed on its own machine. This makes them work from the client's.
import { adviceText, Failure, type SuggestedCommand } from '../../protocol/failure';
import { targetWords } from '../../protocol/target';
import { shellQuote } from '../../protocol/text';
import type { Destination } from './route/destination';

function commandFromHere(command: SuggestedCommand, { target, sock, muxd }: Destination): string {
  const [program] = command;
  // `muxd` reaches another machine only by ssh.
  if (program === 'muxd' && target.kind !== 'ssh') return `${adviceText([command])} on its machine`;
  const chosen = Object.entries(target.kind === 'ssh' ? { sock, muxd } : {});
  const flags = chosen.flatMap(([name, value]) => (value ? [`--${name}`, shellQuote(value)] : []));
  return adviceText([[...command, ...flags, ...(program === 'mux' ? [] : ['--host']), targetWords(target)]]);
}

export function adviceFromHere(failure: Failure, destination: Destination): Failure {
  const { code, summary, advice, status } = failure;
  if (!Array.isArray(advice) || destination.target.kind === 'local') return failure;
  const text = adviceText(advice, (command) => commandFromHere(command, destination));
  return new Failure(code, summary, text, status);
}
