// Everything that one test touches. A world is itself the machine at which the user sits.
import { join } from 'node:path';
import { Machine, type MachineOptions } from './machine';
import { Site } from './site';

export class World extends Machine {
  readonly dir = this.site.dir;

  constructor(options?: MachineOptions) {
    super(new Site(), 'local', options);
  }

  /** A path in the world's folder, which is where programs start. */
  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  machine(name: string, options?: MachineOptions): Machine {
    return new Machine(this.site, name, options);
  }

  /** Runs when the world closes, after its processes have ended. */
  defer(cleanup: () => unknown): void {
    this.site.defer(cleanup);
  }

  /** The pids of all that the world has started and that still runs, detached daemons included. */
  processes(): number[] {
    return this.site.processes();
  }

  close(): Promise<void> {
    return this.site.close();
  }
}
