// Finds the system programs that tests depend on.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export function systemPath(): string[] {
  return (process.env.PATH ?? '').split(':').filter(Boolean);
}

/** The program's path. Where it is missing the test fails, with the line that installs it. */
export function need(program: string, debianPackage = program): string {
  const path = [...systemPath(), '/usr/sbin', '/sbin'].map((folder) => join(folder, program)).find(existsSync);
  if (!path) throw new Error(`this test needs ${program}; run: sudo apt-get install ${debianPackage}`);
  return path;
}
