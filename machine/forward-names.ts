// What the variables and service names in a forward stand for on this machine.
import { ignoringErrors } from '../protocol/failure';
import type { ForwardNames } from '../protocol/forwarding';
import { readText } from './files';

/** The TCP port that services(5) gives for a name or an alias. Node has no `getservbyname`. */
export function servicePort(services: string, name: string): number | undefined {
  for (const line of services.split('\n')) {
    const [official, entry = '', ...aliases] = line.replace(/#.*/, '').trim().split(/\s+/);
    if (/^\d+\/tcp$/.test(entry) && [official, ...aliases].includes(name)) return Number.parseInt(entry, 10);
  }
  return undefined;
}

export const MACHINE_NAMES: ForwardNames = {
  variable: (name) => (Object.hasOwn(process.env, name) ? process.env[name] : undefined),
  service: (name) => servicePort(ignoringErrors(() => readText('/etc/services')) ?? '', name),
};
