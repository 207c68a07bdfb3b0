// Tells someone who has a tmux.conf and no settings about `mux-tmux --import`, once.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivate } from '../../machine/files';
import { configFolder, stateFolder } from '../../machine/folders';
import { tmuxConfigFiles } from '../../machine/tmux-conf';
import { ignoringErrors } from '../../protocol/failure';

/** Undefined too where it cannot be recorded as given, since it would then come every time. */
export function takeImportHint(): string | undefined {
  const given = join(stateFolder(), 'import-hint-given');
  if (existsSync(join(configFolder(), 'settings.yaml')) || existsSync(given)) return undefined;
  if (tmuxConfigFiles().length === 0) return undefined;
  return ignoringErrors(() => {
    writePrivate(given, '', { durable: false });
    return '`mux-tmux --import` turns your tmux.conf into settings for mux';
  });
}
