// What each kind of shell is given, and gives back, to be started with marks.

export interface Start {
  /** The resolved program. */
  file: string;
  args: string[];
  env: Record<string, string>;
  secret: string;
  /** An empty private folder, which is removed once the script is being read. */
  folder: string;
}

export interface Recipe {
  args: string[];
  env: Record<string, string>;
  /** To be written into the folder. The secret is nowhere else. */
  script: { path: string; text: string };
}

/** Undefined where marks would change how this shell starts. */
export type RecipeFor = (start: Start) => Recipe | undefined;

/** `-il` becomes `-i`, `-l`. */
export function splitFlags(args: string[]): string[] {
  return args.flatMap((arg) => (/^-[a-z]{2,}$/i.test(arg) ? [...arg.slice(1)].map((letter) => `-${letter}`) : arg));
}
