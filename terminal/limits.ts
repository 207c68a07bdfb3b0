// Every limit on what a program's output may cost, each with its reason.

const KIB = 1024;
const MIB = 1024 * KIB;

/** An ESC or CSI sequence. Thirty-two parameters, the most that terminals read, fit several times over. */
export const SEQUENCE_MAX = 1 * KIB;

/** An OSC, DCS or APC string, which is held until it ends. A 24 MB inline image fits, in base64. */
export const STRING_MAX = 32 * MIB;

/** A string whose text is kept or searched: a title, a link, a palette. Browsers take URLs of about this length. */
export const SHORT_STRING_MAX = 8 * KIB;

/** A count or position in a sequence. Beyond any screen, and a terminal repeats anything this often in a moment. */
export const COUNT_MAX = 9999;

/** Characters of a title. No title bar shows more. */
export const TITLE_MAX = 512;

/** Characters of a prompt mark that is kept. Its options take a few dozen; kitty's also hold the command line. */
export const PROMPT_MARK_MAX = 256;

/** Rows that resizes have pulled out of history, which are remembered. A drag over a tall monitor pulls 150. */
export const PULLED_ROWS_MAX = 512;

/** Pushed titles, as in xterm. */
export const TITLE_STACK_MAX = 10;

/** Pushed keyboard flags on one screen. Each nested program pushes once; kitty keeps 8. */
export const KEYBOARD_STACK_MAX = 16;

/** Private modes that are remembered. All terminals together define about 150. */
export const PRIVATE_MODES_MAX = 256;

/** UTF-16 units in one cell. The longest real clusters, flags spelled in tag characters, take 14. */
export const CELL_TEXT_MAX = 32;

/** Bytes of history for each row allowed, on average. A row of 100 cells, each in its own true colour, fits. */
export const HISTORY_ROW_BYTES = 2 * KIB;

/** The links of one painted row. Twice the longest link; without a bound, a screen could be larger than a message. */
export const ROW_LINKS_MAX = 16 * 1024;

/** How long one slice of emulation runs. A keystroke and its echo may each wait for one. */
export const WORK_SLICE_MS = 0.5;

// The backlog is weighed by cost: one unit is the time that the emulator takes over one byte of text, about 50 ns.

/** Backlog past which whoever needs the screen waits for it to be worked off in slices. About 5 ms. */
export const BACKLOG_SLOW = 96 * KIB;

/** Backlog that cannot be pruned, past which it is worked off. About 15 ms. */
export const UNPRUNABLE_HIGH = 256 * KIB;

/** The same, past which the program has to wait. Binary junk, the slowest kind, then takes 0.2 s to catch up. */
export const UNPRUNABLE_FULL = 1 * MIB;

/** All backlog, past which it is worked off. Above 10,000 lines of richly coloured text, so floods stay under it. */
export const BACKLOG_HIGH = 6 * MIB;

/** All backlog, past which the program has to wait. Catching up never takes much more than 0.5 s. */
export const BACKLOG_FULL = 8 * MIB;
