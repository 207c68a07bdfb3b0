// How gpg and git on a host reach the user's gpg-agent and git's credential helpers on a client's machine.
//
// A client offers both to a whole daemon, with one request that lasts as long as the offer. The daemon opens a channel
// for each use. The client checks each channel against what it has offered, whatever the daemon claims.
import * as v from 'valibot';
import { count, flag, shortText } from '../fields';
import { FORGES_MAX, normalizeForge } from '../forge';
import { built, lazyObject } from '../lazy-schema';
import { Nothing } from '../requests';
import { hasControls } from '../text';
import type { Service } from './services';

/** Open gpg connections, and credential requests, on one link. `make -j` or a parallel fetch makes a few dozen. */
export const SIGNING_OPEN_MAX = 256;

/** The public keys that a client brings along, without others' signatures. One with a photo has about 10 KB. */
export const GPG_KEYS_MAX = 1024 * 1024;

/** The largest credential. A signed web token has a few KB. */
export const CREDENTIAL_MAX = 64 * 1024;

const Forge = v.pipe(
  shortText,
  v.check((text) => normalizeForge(text) === text),
);

/** git's protocol has a line for each field, so a line break in one could name another forge. */
const oneLine = v.pipe(
  shortText,
  v.check((text) => !hasControls(text)),
);

/** What git wants a credential for. The protocol is always HTTPS. */
const CredentialQuery = lazyObject(() => ({ forge: Forge, path: v.optional(oneLine), username: v.optional(oneLine) }));
export type CredentialQuery = v.InferOutput<typeof CredentialQuery>;

/** Lasts until it is cancelled. An event says why a part of the offer cannot be used on the host. */
export const OFFER_SIGNING = {
  name: 'offerSigning',
  params: lazyObject(() => ({
    gpg: flag,
    forges: v.pipe(v.array(Forge), v.maxLength(FORGES_MAX)),
    /** The client is `mux -N`. */
    unattended: flag,
    /** The time since its user attached or last typed, so that a redial neither gains nor loses a place. */
    idleMs: count,
  })),
  result: Nothing,
  event: lazyObject(() => ({ problem: v.string() })),
} as const;

/** From git's helper on the daemon's machine. `session` is an id. */
export const GET_CREDENTIAL = {
  name: 'getCredential',
  params: lazyObject(() => ({ session: v.optional(shortText), ...built(CredentialQuery).entries })),
  result: lazyObject(() => ({
    /** Lines of git's credential protocol. */
    credential: v.optional(v.string()),
    refusal: v.optional(v.string()),
    /** A person is attached to the session, and so could answer git's own prompt. */
    watched: flag,
  })),
} as const;

/** For `mux doctor`. `by` is the client that would answer that session. `checkGpg` looks for `problem` unasked. */
export const SIGNING_STATUS = {
  name: 'signingStatus',
  params: lazyObject(() => ({ session: v.optional(shortText), checkGpg: flag })),
  result: lazyObject(() => ({
    gpg: v.object({ socket: v.optional(v.string()), problem: v.optional(v.string()), by: v.optional(shortText) }),
    forges: v.array(v.object({ forge: shortText, by: v.optional(shortText) })),
  })),
} as const;

/** The asking session's name, for the client's log. Empty where the daemon cannot tell. */
const Asker = v.object({ session: shortText });

const SMALL = { lane: 'immediate', frameMax: 4096, window: CREDENTIAL_MAX, openMax: SIGNING_OPEN_MAX } as const;

/** A connection to gpg-agent, in the Assuan protocol. The client speaks first. */
export const GPG_AGENT = { name: 'gpg-agent', params: Asker, ...SMALL } satisfies Service;

/** The client writes the public halves of its user's gpg keys, and closes the channel. */
export const GPG_KEYS = { name: 'gpg-keys', params: Nothing, ...SMALL, openMax: 1 } satisfies Service;

/** The client writes one credential, and closes the channel. There is no way to store or erase one. */
export const GIT_CREDENTIAL = {
  name: 'git-credential',
  params: lazyObject(() => ({ ...Asker.entries, ...built(CredentialQuery).entries })),
  ...SMALL,
} satisfies Service;
