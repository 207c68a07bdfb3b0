// A failure in tmux's own words. Tools match those words, so no advice is added.
import { Failure } from '../failure';

export function tmuxFailure(text: string): Failure {
  return new Failure('failed', text, undefined, 1);
}
