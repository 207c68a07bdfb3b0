// Formats a daemon's status and access keys for people to read.
import type { KeyInfo, Status } from '../../protocol/requests';
import { plural } from '../../protocol/text';

const day = (time: number) => new Date(time).toISOString().slice(0, 16).replace('T', ' ');

export function describeStatus({ version, pid, socket, startedAt, listeners, sessions, agent }: Status): string {
  const refused = Object.entries(agent.refused).map(([reason, count]) => `${count} ${reason}`);
  const lines = [
    `muxd ${version}, process ${pid}, since ${day(startedAt)} UTC`,
    `socket     ${socket}`,
    ...listeners.map((url) => `listens    ${url}`),
    `agent      ${agent.open} open, ${agent.waiting} waiting; refused: ${refused.join(', ')}`,
    ...sessions.map(({ name, id, clients }) => `session    ${name} (${id}), ${plural(clients, 'client')}`),
  ];
  return `${lines.join('\n')}\n`;
}

export function describeKeys(keys: KeyInfo[]): string {
  if (keys.length === 0) return 'no keys; `muxd listen URL` issues one\n';
  const allows = ({ readOnly, session }: KeyInfo) =>
    readOnly ? `read-only${session ? `, session ${session}` : ''}` : 'full';
  return keys.map((key) => `${key.id}  ${day(key.createdAt)}  ${key.url}  ${allows(key)}\n`).join('');
}
