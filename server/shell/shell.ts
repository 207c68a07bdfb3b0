// A session's shell: starts bash, zsh or fish so that it prints prompt marks, and reads those marks.

import { EventEmitter } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { randomId } from '../../machine/random';
import { ignoringErrors } from '../../protocol/failure';
import { bash } from './bash';
import { CommandState, Commands, type FinishedCommand } from './commands';
import { fish } from './fish';
import { type Mark, parseMark } from './marks';
import { Prompt, PromptState } from './prompt';
import { envForSh } from './sh';
import { DIALECTS, type Dialect, dialectOf, type ShellProgram, type StartupFor } from './startup';
import { zsh } from './zsh';

const STARTUPS: Partial<Record<Dialect, StartupFor>> = { bash, zsh, fish };

const ShellMarks = v.object({
  dialect: v.picklist(DIALECTS),
  secret: v.string(),
  /** The start-up script's folder. Its name is in the shell's arguments or first environment, until an `exec`. */
  folder: v.string(),
  /** The prompt hook survives when the user sources a start-up file again. */
  firmHook: v.optional(v.boolean()),
  /** What the last prompt's mark has said. See `Mark`. */
  err: v.optional(v.boolean()),
  space: v.optional(v.boolean()),
  pwd: v.optional(v.string()),
});
export type ShellMarks = v.InferOutput<typeof ShellMarks>;

export const SavedShell = v.object({
  privateFolder: v.optional(v.string()),
  marks: v.optional(ShellMarks),
  prompt: v.optional(PromptState),
  commands: v.optional(CommandState),
  echoes: v.optional(v.boolean()),
});
export type SavedShell = v.InferOutput<typeof SavedShell>;

/** A failure is ignored, since the daemon removes its whole private folder when it exits. */
function remove(folder: string): void {
  ignoringErrors(() => rmSync(folder, { recursive: true, force: true }));
}

export class Shell {
  readonly events = new EventEmitter<{ mark: [Mark]; finished: [FinishedCommand] }>().setMaxListeners(0);
  readonly prompt: Prompt;
  readonly commands: Commands;
  /** Undefined where the program was started without marks. */
  marks: ShellMarks | undefined;
  privateFolder: string | undefined;
  private echoes: boolean;

  constructor(saved: SavedShell = {}) {
    this.prompt = new Prompt(saved.prompt);
    this.commands = new Commands(saved.commands);
    this.marks = saved.marks;
    this.echoes = saved.echoes ?? false;
    this.privateFolder = saved.privateFolder;
  }

  /** Whether the shell is at a new prompt, and will echo what is typed there. */
  get atNewPrompt(): boolean {
    return this.echoes && this.prompt.isNew;
  }

  /** Whether a start-up file could remove the prompt hook. None can remove fish's, which is a function of its own. */
  get hookIsFragile(): boolean {
    return !!this.marks && !this.marks.firmHook && this.marks.dialect !== 'fish';
  }

  /** The arguments and environment for the program. Never throws: if marks cannot be set up, there are none. */
  prepare({ file, args, env, standIn, login }: ShellProgram & { login: boolean }, privateFolder: string) {
    this.privateFolder = privateFolder;
    const plain = { args: login && args.length === 0 ? ['-l'] : args, env };
    const dialect = dialectOf(file);
    const startupFor = dialect && STARTUPS[dialect];
    if (!startupFor) {
      const forSh = login && ignoringErrors(() => envForSh({ file, args, env, standIn }, privateFolder));
      return { ...plain, env: forSh || env };
    }
    let folder: string | undefined;
    try {
      folder = join(privateFolder, `shell-${randomId(8)}`);
      const marks = { dialect, secret: randomId(16), folder };
      const startup = startupFor({ file, standIn, ...plain, ...marks });
      if (!startup) return plain;
      mkdirSync(folder, { mode: 0o700 });
      writeFileSync(startup.script.path, startup.script.text, { mode: 0o600 });
      this.marks = marks;
      return { args: startup.args, env: startup.env };
    } catch {
      if (folder) remove(folder);
      return plain;
    }
  }

  onMark(payload: string, offset: number): void {
    const mark = this.marks && parseMark(payload, this.marks.secret, offset);
    if (!mark || !this.marks) return;
    if (mark.kind === 'loaded') remove(this.marks.folder);
    if (mark.kind === 'prompt')
      Object.assign(this.marks, { firmHook: mark.firm, err: mark.err, space: mark.space, pwd: mark.folder });
    this.echoes = mark.echo || this.marks.dialect !== 'bash';
    if (mark.kind === 'unhooked') this.marks = undefined;
    this.prompt.onMark(mark, performance.now());
    const finished = this.commands.follow(this.prompt.state.phase, Date.now(), mark);
    this.events.emit('mark', mark);
    if (finished) this.events.emit('finished', finished);
  }

  /** Call it with everything that is written to the program. */
  onInput(bytes: Uint8Array): void {
    this.prompt.onInput(bytes, performance.now());
    // A shell that prints no mark before a command begins one at Enter.
    if (!this.prompt.state.announces) this.commands.follow(this.prompt.state.phase, Date.now());
  }

  save(): SavedShell {
    const { privateFolder, marks, prompt, commands, echoes } = this;
    return { privateFolder, marks, echoes, prompt: { ...prompt.state }, commands: { ...commands.state } };
  }
}
