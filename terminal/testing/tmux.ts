// Plays bytes to a real tmux, a terminal that shares no code with the emulator, and reads back what it shows.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellQuote } from '../../protocol/text';
import { createModel } from './models';

const FLAGS = `cursor_x cursor_y cursor_flag alternate_on insert_flag wrap_flag origin_flag keypad_cursor_flag keypad_flag
  mouse_standard_flag mouse_button_flag mouse_all_flag mouse_sgr_flag scroll_region_upper scroll_region_lower pane_tabs`;

export class Tmux {
  folder = mkdtempSync(join(tmpdir(), 'mux-tmux-'));
  sessions = 0;

  run(...args) {
    const base = ['-u', '-S', join(this.folder, 'socket'), '-f', '/dev/null'];
    try {
      return execFileSync('tmux', [...base, ...args], { encoding: 'utf8', timeout: 30_000 });
    } catch (error) {
      throw error.code === 'ENOENT' ? new Error('these tests need tmux; run `apt install tmux`') : error;
    }
  }

  /** The modes, and the rows of history and screen with their styles, in one spelling. */
  play(bytes, { cols, rows }) {
    const name = `s${this.sessions++}`;
    const [file, socket] = [join(this.folder, name), join(this.folder, 'socket')].map(shellQuote);
    writeFileSync(join(this.folder, name), Buffer.concat([bytes, Buffer.from('\x1b[5n')]));
    // The reply to the query shows that tmux has read all that came before it.
    const player = `stty raw -echo; cat ${file}; head -c 4 >/dev/null; tmux -S ${socket} wait-for -S ${name}; exec cat`;
    const start = ['start', ';', 'set', '-g', 'status', 'off', ';', 'set', '-g', 'default-shell', '/bin/sh', ';'];
    this.run(...start, 'new', '-d', '-s', name, '-x', `${cols}`, '-y', `${rows}`, player, ';', 'wait-for', name);
    const flags = FLAGS.replace(/\s*(\w+)/g, '$1=#{$1} ');
    const capture = this.run('capture-pane', '-t', `=${name}:`, '-p', '-e', '-S', '-');
    const lines = capture.replaceAll('\n', '\r\n').replace(/\x1b\]8;.*?\x1b\\/g, '');
    const model = createModel({ cols: 2 * cols, history: 5000 });
    // tmux marks line drawing with SO and SI.
    model.print(`\x1b)0${lines}`);
    return { flags: this.run('display', '-t', `=${name}:`, '-p', flags), rows: model.rowsOf({ ansi: true }) };
  }

  stop() {
    if (this.sessions > 0) this.run('kill-server');
    rmSync(this.folder, { recursive: true });
  }
}
