// The forwards that a host has without any flag: those of `forward` in the settings, and those of the ssh config.
import { MACHINE_NAMES } from '../../../machine/forward-names';
import { hostDefaults, type Settings } from '../../../machine/settings';
import { asFailure } from '../../../protocol/failure';
import { type Forward, parseForwardLine } from '../../../protocol/forwarding';
import type { Target } from '../../../protocol/target';

/** Throws at a mistake, with its place in the settings file. */
export function settingsForwards(settings: Settings, target: Target): Forward[] {
  return (hostDefaults(settings, target).forward ?? []).map((field) => {
    const line = field.text();
    try {
      return parseForwardLine(line, MACHINE_NAMES);
    } catch (error) {
      throw field.wrong(`is wrong: ${asFailure(error).summary}`, "write one such as '-L 3000' or '-D 1080'");
    }
  });
}

export async function configuredForwards(settings: Settings, target: Target): Promise<Forward[]> {
  const own = settingsForwards(settings, target);
  if (target.kind !== 'ssh') return own;
  const { knownReport } = await import('../../../transport/ssh/config');
  return [...own, ...(await knownReport(target)).forwards];
}
