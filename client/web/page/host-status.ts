// How a host's state is worded, in the list, on the wall and in the banner.
import type { HostView } from '../messages';
import { sentence } from './dom';

export interface HostStatus {
  /** Beside its name. */
  word: string;
  /** A sentence on what is wrong, if anything is. */
  problem?: string;
  /** The label of the button that dials again, or that shows ssh's question. */
  action?: string;
}

export function statusOf({ label, state, detail, question }: HostView): HostStatus {
  const said = sentence(detail);
  if (question) return { word: 'asking', problem: `ssh has a question about ${label}`, action: 'Log in' };
  switch (state) {
    case 'live':
      return { word: detail.replace('unix', '') };
    case 'empty':
      return { word: '', action: label === 'local' ? undefined : 'Look again' };
    case 'dialling':
      return { word: 'connecting', problem: said || undefined };
    case 'reconnecting':
      return { word: 'reconnecting', problem: said || `Reconnecting to ${label}…`, action: 'Try again' };
    case 'loggedOut':
      return { word: 'logged out', problem: said, action: 'Log in' };
    case 'failed':
      return { word: 'failed', problem: said, action: 'Try again' };
  }
}
