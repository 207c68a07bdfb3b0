// One step of the path that a signature takes.

/** `check` resolves with what it found, or rejects with "what is wrong; how to fix it". */
export interface Step {
  name: string;
  check(): Promise<string>;
  /** `git push` works without it, so a failure is only a note. */
  optional?: boolean;
}
