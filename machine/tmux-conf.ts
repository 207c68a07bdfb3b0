// Finds the user's tmux.conf.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { configFolder } from './folders';

/** Those that exist, in the order in which tmux reads them. */
export function tmuxConfigFiles(): string[] {
  const inConfig = [dirname(configFolder()), join(homedir(), '.config')].map((base) => join(base, 'tmux/tmux.conf'));
  return [...new Set([join(homedir(), '.tmux.conf'), ...inConfig])].filter(existsSync);
}
