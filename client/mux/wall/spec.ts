// TARGET[#SESSION], as the command line, the wall file and the prompt for a new tile all write it.
import { parseTarget, type Target } from '../../../protocol/target';
import { checkSessionName } from '../../../protocol/text';

export interface Spec {
  target: Target;
  /** Without one, every session there. */
  name?: string;
}

export function parseSpec(text: string): Spec {
  const at = text.indexOf('#');
  if (at < 0) return { target: parseTarget(text) };
  return { target: parseTarget(text.slice(0, at) || undefined), name: checkSessionName(text.slice(at + 1)) };
}
