// The private interfaces of xterm.js that mux relies on; docs/dependencies.md gives the reason for each. Only grid.ts
// and xterm-patches.ts import them.
import { Terminal } from '@xterm/headless';
import { Failure } from '../../protocol/failure';
import type { SgrParams } from '../pen';
import type { Extras, Row } from './row';

export interface Line {
  _data: Uint32Array;
  /** xterm.js replaces this object whenever the whole row is erased or recycled. */
  _combined: Row['combined'];
  _extendedAttrs: Row['extras'];
  isWrapped: boolean;
  getWidth(x: number): number;
  getString(x: number): string;
  addCodepointToCell(x: number, codePoint: number, width: number): void;
}

interface Attributes {
  fg: number;
  bg: number;
  /** xterm.js only stores this in cells, and does its own bookkeeping of links if `urlId` is set. */
  extended: Extras & { urlId: 0 };
}

export interface ScreenBuffer {
  lines: { length: number; get(index: number): Line };
  x: number;
  y: number;
  ybase: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  getBlankLine(attributes: Attributes, wrapped: boolean): Line;
}

type Handlers<Name extends string> = Record<Name, (params: SgrParams & { params: Int32Array }) => void>;

interface InputHandler
  extends Handlers<'charAttributes' | 'selectProtected' | 'cursorCharAbsolute' | 'charPosAbsolute' | 'softReset'>,
    Handlers<'insertLines' | 'deleteLines' | 'scrollUp' | 'scrollDown' | 'repeatPrecedingCharacter'> {
  _curAttrData: Attributes;
  _parser: { precedingJoinState: number; currentState: number };
  /** The first and last rows that the latest `parse` has changed, or has had the cursor on. */
  _dirtyRowTracker: { start: number; end: number };
  _eraseAttrData(): Attributes;
  _restrictCursor(): void;
  _moveCursor(x: number, y: number): void;
  _setCursor(x: number, y: number): void;
  backspace(): void;
  tab(): void;
  parse(bytes: Uint8Array): void;
  print(codePoints: Uint32Array, start: number, end: number): void;
  eraseInDisplay(params: SgrParams, respectProtection: boolean): void;
  selectCharset(slotAndName: string): void;
  saveCursor(params?: SgrParams): void;
  restoreCursor(): void;
  screenAlignmentPattern(): void;
  fullReset(): void;
}

export interface Core {
  _inputHandler: InputHandler;
  _charsetService: { glevel: number; _charsets: unknown[]; setgLevel(level: number): void };
  coreService: { decPrivateModes: { origin: boolean } };
  _bufferService: {
    buffers: Record<'normal' | 'alt' | 'active', ScreenBuffer> &
      Record<'activateNormalBuffer' | 'activateAltBuffer', (fill?: Attributes) => void>;
    scroll(fill: Attributes, wrapped?: boolean): void;
  };
}

export function coreOf(terminal: Terminal): Core {
  return (terminal as Terminal & { _core: Core })._core;
}

const ownersIn = ({ _inputHandler: input, _bufferService: service }: Core) => ({
  input,
  service,
  buffers: service.buffers,
});
type Owners = ReturnType<typeof ownersIn>;

type Method = (...args: unknown[]) => void;

/** Every method that mux replaces, by the object that has it. `patcher` accepts no other. */
export const PATCHED = {
  // biome-ignore format: one name a line would hide the rest of the table.
  input: [
    'print', 'repeatPrecedingCharacter', 'charAttributes', 'selectProtected', 'softReset', 'fullReset',
    'saveCursor', 'restoreCursor', 'selectCharset', '_moveCursor', 'cursorCharAbsolute', 'charPosAbsolute',
    'insertLines', 'deleteLines', 'scrollUp', 'scrollDown', 'eraseInDisplay', 'screenAlignmentPattern',
    '_setCursor', 'backspace', 'tab',
  ],
  service: ['scroll'],
  buffers: ['activateNormalBuffer', 'activateAltBuffer'],
} as const satisfies { [Owner in keyof Owners]: readonly (keyof Owners[Owner])[] };

/** Returns a function that replaces a method of that object with what `make` builds from the original. */
export function patcher<Owner extends keyof Owners>(core: Core, owner: Owner) {
  const object = ownersIn(core)[owner];
  return <Name extends (typeof PATCHED)[Owner][number] & keyof Owners[Owner]>(
    name: Name,
    make: (original: Owners[Owner][Name]) => Owners[Owner][Name],
  ): void => {
    const replacement = make((object[name] as Method).bind(object) as Owners[Owner][Name]) as Method;
    // A handler returns true to tell xterm.js that it has dealt with the sequence.
    Reflect.set(object, name, (...args: unknown[]) => {
      replacement(...args);
      return true;
    });
  };
}

/** Without this check, patching a method that xterm.js has renamed would silently do nothing. */
export function checkPatchable(core: Core): void {
  for (const [owner, object] of Object.entries(ownersIn(core))) {
    const missing = PATCHED[owner as keyof Owners].find((name) => typeof Reflect.get(object, name) !== 'function');
    if (missing)
      throw new Failure('unsupported', `xterm.js has no method ${missing}`, 'build mux with its pinned version');
  }
}

checkPatchable(coreOf(new Terminal()));
