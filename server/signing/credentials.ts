// Has git in each session ask the daemon for the credentials of offered forges, and passes the question to a client.
//
// Every session's git includes one file (machine/git.ts). git offers a credential that worked to the `store` of every
// helper, so for each offered forge the file empties the list of helpers and names only ours, which stores nothing.
// Other forges keep the host's helpers. A forge stays in the file after its offer ends, because a program such as
// git-lfs asks for a credential in one git process and reports its success in another.
import { rmSync } from 'node:fs';
import { writePrivate } from '../../machine/files';
import { gitConfigPath } from '../../machine/git';
import { thisDaemon } from '../../machine/installation';
import { CREDENTIAL_MAX, type GET_CREDENTIAL, GIT_CREDENTIAL } from '../../protocol/channels/signing';
import { Failure, ignoringErrors, messageOf } from '../../protocol/failure';
import { FORGES_MAX } from '../../protocol/forge';
import type { DraftResult, Params } from '../../protocol/requests';
import { shellQuote } from '../../protocol/text';
import type { Session } from '../session/session';
import { readWhole, type SigningOffer, type SigningOffers } from './offers';

export const offersForge = (forge: string) => (offer: SigningOffer) => offer.terms.forges.includes(forge);

function configFor(forges: string[], socket: string): string {
  const { node, program } = thisDaemon();
  const helper = (...flags: string[]) => {
    const words = [node, program, 'credential', '--sock', socket, ...flags].map(shellQuote).join(' ');
    const script = `!f() { test "$1" != get || exec ${words}; }; f`;
    return `\thelper = "${script.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
  };
  // With `useHttpPath` the path reaches the client, whose own configuration says whether it counts.
  const sections = forges.map(
    (forge) => `[credential "https://${forge}"]\n\thelper =\n${helper()}\tuseHttpPath = true\n`,
  );
  return [`[credential]\n${helper('--explain')}`, ...sections].join('');
}

export class Credentials {
  private readonly path: string;

  constructor(
    private readonly offers: SigningOffers,
    private readonly socket: string,
    agentFolder: string,
    /** Every forge that the daemon has been offered. */
    public forges: string[] = [],
  ) {
    this.path = gitConfigPath(agentFolder);
  }

  /** Also call it after an upgrade, with no forges, since the file names the daemon's installation. */
  add(offered: string[]): void {
    const forges = [...new Set([...this.forges, ...offered])];
    if (forges.length > FORGES_MAX) throw new Failure('busy', `the daemon has been offered ${FORGES_MAX} forges`);
    if (forges.length > 0) writePrivate(this.path, configFor(forges, this.socket), { durable: false });
    this.forges = forges;
  }

  removeFile(): void {
    if (this.forges.length > 0) ignoringErrors(() => rmSync(this.path));
  }

  /** Only a client that is silent or gone is passed over. One that has no credential does not borrow another's. */
  async get(
    session: Session | undefined,
    query: Omit<Params<typeof GET_CREDENTIAL>, 'session'>,
    signal: AbortSignal,
  ): Promise<DraftResult<typeof GET_CREDENTIAL>> {
    const { forge } = query;
    const refuse = (refusal: string) => ({ refusal, watched: !!session?.clients.watchers.length });
    await this.offers.settled();
    for (const offer of this.offers.inOrder(session, offersForge(forge))) {
      signal.throwIfAborted();
      const channel = offer.peer.channels.open(GIT_CREDENTIAL, { ...query, session: session?.name ?? '' });
      signal.addEventListener('abort', () => channel.close('git has gone'));
      void offer.watch(channel);
      try {
        return { credential: (await readWhole(channel, CREDENTIAL_MAX)).toString() };
      } catch (error) {
        if (!offer.silent) return refuse(`${offer.peer.label} gave no credential for ${forge}: ${messageOf(error)}`);
      }
    }
    const asleep = this.offers.all.find(offersForge(forge));
    if (asleep)
      return refuse(`${asleep.peer.label} offers a credential for ${forge}, but does not answer; attach again`);
    const fix = `attach with \`credentials: [${forge}]\` for this host in your settings`;
    return refuse(`no client offers a credential for ${forge}; ${fix}`);
  }
}
