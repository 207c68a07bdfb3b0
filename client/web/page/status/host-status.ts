// How a host's state is worded, in the list, on the wall and in the banner.
import type { HostView } from '../../messages';

export interface HostStatus {
  /** Shown beside the host's name. */
  word: string;
  /** A sentence on what is wrong, if anything is. */
  problem?: string;
  /** The label of the button that dials again, or that shows ssh's question. */
  action?: string;
}

export function statusOf({ label, state, transport, detail, question }: HostView): HostStatus {
  if (question) return { word: 'asking', problem: `ssh has a question about ${label}`, action: 'Log in' };
  switch (state) {
    case 'live':
      return { word: transport === 'unix' ? '' : (transport ?? '') };
    case 'empty':
      return { word: '', action: label === 'local' ? undefined : 'Look again' };
    case 'dialling':
      return { word: 'connecting', problem: detail || undefined };
    case 'reconnecting':
      return { word: 'reconnecting', problem: detail || `Reconnecting to ${label}…`, action: 'Try again' };
    case 'loggedOut':
      return { word: 'logged out', problem: detail, action: 'Log in' };
    case 'failed':
      return { word: 'failed', problem: detail, action: 'Try again' };
  }
}
