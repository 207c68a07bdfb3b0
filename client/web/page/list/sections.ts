// Groups and orders sessions, in the same way for the list and the wall.
import type { Entry } from '../entries';

/** Stands above a section's entries. */
export interface SectionHeading {
  key: string;
  title: string;
  /** Set for the section of a workspace: one of its sessions. */
  member?: Entry;
}

export type Line = Entry | SectionHeading;

export const isEntry = (line: Line): line is Entry => 'session' in line;

export const isBlocked = ({ session }: Entry) => session.status?.state === 'blocked';

/** A session that is alone in its workspace, and is named after it, needs no heading. */
export function workspaceToShow({ host, session: { id, name, workspace } }: Entry): string | undefined {
  const hasOthers = host.sessions.some((other) => other.workspace === workspace && other.id !== id && !other.ended);
  return hasOthers || name.split('/')[0] !== workspace ? workspace : undefined;
}

export function headed(heading: SectionHeading, entries: Entry[]): Line[] {
  return entries.length > 0 ? [heading, ...entries] : [];
}

/** The blocked sessions of every host. Looking at one does not move it, so they keep the order of their workspaces. */
export function blockedSection(entries: Entry[]): Line[] {
  return headed({ key: 'blocked', title: 'Blocked' }, entries.filter(isBlocked));
}

/** The running sessions that are not blocked: a section for each workspace, and then the sessions that stand alone. */
export function byWorkspace(entries: Entry[]): { sections: Line[]; alone: Entry[] } {
  const sections = new Map<string, Line[]>();
  const alone: Entry[] = [];
  for (const entry of entries.filter((each) => !each.session.ended && !isBlocked(each))) {
    const title = workspaceToShow(entry);
    const key = `${entry.ref.host}/${title}`;
    if (title === undefined) alone.push(entry);
    else sections.set(key, [...(sections.get(key) ?? [{ key, title, member: entry }]), entry]);
  }
  return { sections: [...sections.values()].flat(), alone };
}

/** Puts a heading between the two only if both have entries. */
export function followedBy(lines: Line[], title: string, rest: Entry[]): Line[] {
  return lines.length > 0 ? [...lines, ...headed({ key: title, title }, rest)] : rest;
}
