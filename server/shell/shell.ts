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
import { DIALECTS, type Dialect, dialectOf, type ShellProgram, type StartupFor } from './startup';
import { zsh } from './zsh';

const STARTUPS: Partial<Record<Dialect, StartupFor>> = { bash, zsh, fish };

const Marks = v.object({
  dialect: v.picklist(DIALECTS),
  secret: v.string(),
  /** The start-up script's folder. Its name is in the shell's arguments or first environment, until an `exec`. */
  folder: v.string(),
});

export const SavedShell = v.object({
  privateFolder: v.optional(v.string()),
  marks: v.optional(Marks),
  prompt: v.optional(PromptState),
  commands: v.optional(CommandState),
});
export type SavedShell = v.InferOutput<typeof SavedShell>;

/** If this fails, the folder goes with the daemon's private folder. */
function remove(folder: string): void {
  ignoringErrors(() => rmSync(folder, { recursive: true, force: true }));
}

export class Shell {
  readonly events = new EventEmitter<{ mark: [Mark]; finished: [FinishedCommand] }>().setMaxListeners(0);
  readonly prompt: Prompt;
  readonly commands: Commands;
  /** Undefined where the program was started without marks. */
  marks: v.InferOutput<typeof Marks> | undefined;
  privateFolder: string | undefined;
  private echoes = false;

  constructor(saved: SavedShell = {}) {
    this.prompt = new Prompt(saved.prompt);
    this.commands = new Commands(saved.commands);
    this.marks = saved.marks;
    this.privateFolder = saved.privateFolder;
  }

  /** It is at a new prompt, and will show what is typed there. */
  get atNewPrompt(): boolean {
    return this.echoes && this.prompt.isNew;
  }

  /** The arguments and environment to start the program with. Never throws: where marks cannot be had, there are none. */
  prepare({ file, args, env, login }: ShellProgram & { login: boolean }, privateFolder: string) {
    this.privateFolder = privateFolder;
    const plain = { args: login && args.length === 0 ? ['-l'] : args, env };
    const dialect = dialectOf(file);
    const startupFor = dialect && STARTUPS[dialect];
    if (!startupFor) return plain;
    let folder: string | undefined;
    try {
      folder = join(privateFolder, `shell-${randomId(8)}`);
      const marks = { dialect, secret: randomId(16), folder };
      const startup = startupFor({ file, ...plain, ...marks });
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
    this.echoes = mark.echo || this.marks.dialect !== 'bash';
    this.prompt.onMark(mark, performance.now());
    const finished = this.commands.follow(this.prompt.state.phase, Date.now(), mark);
    this.events.emit('mark', mark);
    if (finished) this.events.emit('finished', finished);
  }

  /** Everything that is written to the program. */
  onInput(bytes: Uint8Array): void {
    this.prompt.onInput(bytes, performance.now());
    // A shell that prints no mark before a command begins one at Enter.
    if (!this.prompt.state.announces) this.commands.follow(this.prompt.state.phase, Date.now());
  }

  save(): SavedShell {
    const { privateFolder, marks, prompt, commands } = this;
    return { privateFolder, marks, prompt: { ...prompt.state }, commands: { ...commands.state } };
  }
}
