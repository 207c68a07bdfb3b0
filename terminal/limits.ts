// Every limit on what a program's output may cost, each with its reason.

const KIB = 1024;
const MIB = 1024 * KIB;

/** An ESC or CSI sequence. Thirty-two parameters, the most that terminals read, fit several times over. */
export const SEQUENCE_MAX = 1 * KIB;

/** An OSC, DCS or APC string, which is held until it ends. A 24 MB inline image fits, in base64. */
export const STRING_MAX = 32 * MIB;

/** A string whose text is kept or searched: a title, a link, a palette. Browsers take URLs of about this length. */
export const SHORT_STRING_MAX = 8 * KIB;

/** A count or position in a sequence. It exceeds any screen, yet a terminal can repeat anything this often quickly. */
export const COUNT_MAX = 9999;

/** Characters of a title. No title bar shows more. */
export const TITLE_MAX = 512;

/** Characters kept of a prompt mark. Its options take a few dozen, and kitty's also hold the command line. */
export const PROMPT_MARK_MAX = 256;

/** Remembered rows that resizes have pulled out of history. A drag over a tall monitor pulls 150. */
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

/** How long a program's unfinished frame (mode 2026) holds back its screen. Most terminals wait this long. */
export const FRAME_HOLD_MS = 1000;

/** How long one slice of emulation runs. A keystroke and its echo may each wait for one. */
export const WORK_SLICE_MS = 0.5;

/** The same, while someone types in another session. Always this short, slices would fall behind beside a flood's reads. */
export const TYPING_SLICE_MS = 0.15;

// The limits of the backlog are in units of cost. One unit is the time to emulate one byte of text, about 50 ns.

/** Above this cost, code that needs the screen waits while the backlog is emulated in slices. About 5 ms. */
export const BACKLOG_SLOW = 96 * KIB;

/** Above this cost of backlog that cannot be pruned, the emulator starts to work. About 15 ms. */
export const UNPRUNABLE_HIGH = 256 * KIB;

/** Above this cost of such backlog, the program waits. Binary junk, the slowest kind, then takes 0.2 s to catch up. */
export const UNPRUNABLE_FULL = 1 * MIB;

/** Above this total cost, the emulator works. It exceeds 10,000 richly coloured lines, so floods stay under it. */
export const BACKLOG_HIGH = 6 * MIB;

/** Above this total cost, the program has to wait. Catching up never takes much more than 0.5 s. */
export const BACKLOG_FULL = 8 * MIB;
