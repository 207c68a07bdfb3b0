// The names of forges, which are the HTTPS hosts that git may get credentials for.
import { ignoringErrors } from './failure';

/** Forges in one offer, and in all that a daemon has been offered. A person has a handful. */
export const FORGES_MAX = 256;

/** `host` or `host:port`, in lower case and without port 443. Undefined for anything else, a wildcard included. */
export function normalizeForge(text: string): string | undefined {
  const [, host] = /^(?:https:\/\/)?((?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)\/?$/i.exec(text) ?? [];
  const port = host && ignoringErrors(() => new URL(`https://${host}`).port);
  if (!host || port === undefined) return undefined;
  return host.toLowerCase().replace(/:\d+$/, port && `:${port}`);
}
