// What muxa's commands share: their flags, and the code that calls the library and prints its reply as JSON.

import type { Mux, Selection } from '../../client/muxa/api';
import { openMux } from '../../client/muxa/open';
import { usageFailure } from '../../protocol/failure';
import { type Command, command, type Flags, type Invocation, SOCK_FLAG } from '../cli/command';
import { print } from '../cli/main';
import { SSH_FLAGS, sshWords } from '../cli/ssh-flags';
import { jsonLine, pairsOf } from '../cli/values';

const DAEMON_FLAGS = {
  sock: SOCK_FLAG,
  host: { value: 'TARGET', help: 'a daemon elsewhere: [user@]host, or a URL', completes: 'target' },
  muxd: { value: 'PATH', help: 'the far program, for an ssh host' },
  ...SSH_FLAGS,
} as const;

export const SESSION_FLAG = {
  session: { short: 's', value: 'S', help: "the session's name or id", completes: 'session' },
} as const;

export const TIMEOUT_FLAG = { timeout: { value: 'SECONDS', help: 'fail with `timeout` after this long' } } as const;

export const ANSI_FLAG = { ansi: { help: 'keep escape sequences' } } as const;

export function tagFlag(help: string) {
  return { tag: { value: 'K=V', multiple: true, help } } as const;
}

export function sessionOf({ session }: { session: string | undefined }): string {
  if (!session) throw usageFailure('no session was named', 'give its name or id with -s');
  return session;
}

export function selectionFlags(tagHelp: string) {
  return { session: { ...SESSION_FLAG.session, multiple: true }, ...tagFlag(tagHelp) } as const;
}

export function selectionOf({ session: sessions, tag }: { session: string[]; tag: string[] }): Selection {
  const [first, ...others] = sessions;
  return first && others.length === 0 && tag.length === 0 ? first : { sessions, tags: pairsOf('--tag', tag) };
}

export function timeoutOf({ timeout }: { timeout: string | undefined }): number | undefined {
  if (timeout === undefined) return undefined;
  if (/^(\d+\.?\d*|\.\d+)$/.test(timeout)) return Number(timeout);
  throw usageFailure(`--timeout ${timeout} is not a number of seconds`, 'write one such as 30 or 0.5');
}

interface Verb<F extends Flags> extends Omit<Command<F>, 'run'> {
  /** Resolves to the reply, or to nothing for an empty one. A stream of replies is printed one a line. */
  act(mux: Mux, invocation: Invocation<F>): Promise<unknown> | AsyncIterable<unknown>;
}

export function verb<const F extends Flags>({ act, flags, ...record }: Verb<F>): Command {
  return command({
    ...record,
    flags: { ...(flags as Flags), ...DAEMON_FLAGS },
    async run(invocation) {
      const { host, sock, muxd } = invocation.flags;
      const mux = await openMux({ host, sock, muxd, ssh: sshWords(invocation.flags) }, 'command');
      try {
        const replies = act(mux, invocation as Invocation<F>);
        if (replies instanceof Promise) return await print(jsonLine((await replies) ?? {}));
        for await (const reply of replies) await print(jsonLine(reply));
      } finally {
        // A local link closes when the process exits, but an ssh process has to be ended.
        if (host) await mux.close();
      }
    },
  });
}
