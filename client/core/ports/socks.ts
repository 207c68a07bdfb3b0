// The server's side of a SOCKS handshake, with no I/O: SOCKS 4, 4a, and 5 (RFC 1928), for CONNECT without authentication.
//
// As in OpenSSH, the reply says "granted" before anything is dialled, which saves a round trip of the link. A dial that
// then fails shows as a closed connection.
import { concat, NO_BYTES, toText } from '../../../protocol/bytes';

/** The longest valid handshake is SOCKS 4a with a user name and a host name of 255 bytes each. */
export const HANDSHAKE_MAX = 1024;

const CONNECT = 1;
const [IPV4, DOMAIN, IPV6] = [1, 3, 4];
const NO_AUTHENTICATION = 0;

const V4 = { granted: 90, rejected: 91 };
const V5 = { granted: 0, failed: 1, noSuchCommand: 7, noSuchAddressType: 8 };
const reply4 = (code: number) => Uint8Array.of(0, code, 0, 0, 0, 0, 0, 0);
const reply5 = (code: number) => Uint8Array.of(5, code, 0, IPV4, 0, 0, 0, 0, 0, 0);

/** `reply` is to be sent in every case. `rest` is the program's own data, which may come straight behind its request. */
export type SocksStep =
  | { kind: 'more' | 'refused'; reply: Uint8Array }
  | { kind: 'connect'; reply: Uint8Array; to: { host: string; port: number }; rest: Uint8Array };

const MORE: SocksStep = { kind: 'more', reply: NO_BYTES };
const refused = (reply: Uint8Array): SocksStep => ({ kind: 'refused', reply });

function wordAt(bytes: Uint8Array, at: number): number {
  return (bytes[at] ?? 0) * 256 + (bytes[at + 1] ?? 0);
}

function isDialable({ host, port }: { host: string; port: number }): boolean {
  return port > 0 && /^[\w.:%-]{1,255}$/.test(host);
}

/** `4, command, port, address, user, NUL`. In 4a the address is 0.0.0.x, and `name, NUL` follows. */
function request4(bytes: Uint8Array): SocksStep {
  const userEnd = bytes.indexOf(0, 8);
  const address = bytes.subarray(4, 8).join('.');
  const named = /^0\.0\.0\.[1-9]/.test(address);
  const end = named && userEnd >= 0 ? bytes.indexOf(0, userEnd + 1) : userEnd;
  if (end < 0 || end >= HANDSHAKE_MAX) return bytes.length < HANDSHAKE_MAX ? MORE : refused(reply4(V4.rejected));
  const to = { host: named ? toText(bytes.subarray(userEnd + 1, end)) : address, port: wordAt(bytes, 2) };
  if (bytes[1] !== CONNECT || !isDialable(to)) return refused(reply4(V4.rejected));
  return { kind: 'connect', reply: reply4(V4.granted), to, rest: bytes.subarray(end + 1) };
}

function hostOf(type: number, address: Uint8Array): string {
  if (type === DOMAIN) return toText(address.subarray(1));
  if (type === IPV4) return address.join('.');
  return Array.from({ length: 8 }, (_, group) => wordAt(address, 2 * group).toString(16)).join(':');
}

/** `5, command, 0, address type, address, port`. */
function request5(bytes: Uint8Array): SocksStep {
  if (bytes.length < 5) return MORE;
  const [version, command, , type = 0, nameLength = 0] = bytes;
  const length = { [IPV4]: 4, [DOMAIN]: 1 + nameLength, [IPV6]: 16 }[type];
  if (version !== 5) return refused(reply5(V5.failed));
  if (command !== CONNECT) return refused(reply5(V5.noSuchCommand));
  if (length === undefined) return refused(reply5(V5.noSuchAddressType));
  const portAt = 4 + length;
  if (bytes.length < portAt + 2) return MORE;
  const to = { host: hostOf(type, bytes.subarray(4, portAt)), port: wordAt(bytes, portAt) };
  if (!isDialable(to)) return refused(reply5(V5.failed));
  return { kind: 'connect', reply: reply5(V5.granted), to, rest: bytes.subarray(portAt + 2) };
}

export class SocksHandshake {
  private pending: Uint8Array = NO_BYTES;
  private greeted = false;

  /** Call it with each piece that arrives, for as long as it returns `more`. */
  feed(piece: Uint8Array): SocksStep {
    const bytes = concat([this.pending, piece]);
    this.pending = bytes;
    if (this.greeted) return request5(bytes);
    const [version, methodCount = 0] = bytes;
    if (version === 4) return request4(bytes);
    if (version !== 5) return version === undefined ? MORE : refused(NO_BYTES);
    // The greeting is `5, count, methods`.
    if (bytes.length < 2 + methodCount) return MORE;
    if (!bytes.subarray(2, 2 + methodCount).includes(NO_AUTHENTICATION)) return refused(Uint8Array.of(5, 0xff));
    this.greeted = true;
    this.pending = bytes.subarray(2 + methodCount);
    const step = request5(this.pending);
    return { ...step, reply: concat([Uint8Array.of(5, NO_AUTHENTICATION), step.reply]) };
  }
}
