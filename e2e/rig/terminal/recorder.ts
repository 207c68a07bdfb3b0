// A program for a session to run, which sets terminal modes and then keeps every byte that it is sent.
import { existsSync, readFileSync } from 'node:fs';
import { shellQuote } from '../../../protocol/text';
import { until } from '../wait';
import type { World } from '../world';

export class Recorder {
  /** Shows "recording" once its modes are set. */
  readonly argv: string[];
  private readonly file: string;

  /** `modes` is a format for printf. */
  constructor(world: World, modes = '') {
    this.file = world.site.freshPath('recorded');
    this.argv = ['sh', '-c', `stty raw -echo; printf ${shellQuote(`${modes}recording`)}; exec cat >${this.file}`];
  }

  /** All that it has been sent, once that ends with `end`. */
  through(end: string): Promise<string> {
    const sent = () => (existsSync(this.file) ? readFileSync(this.file, 'utf8') : '');
    return until(
      () => sent().endsWith(end) && sent(),
      () => `${JSON.stringify(end)} at the end of ${JSON.stringify(sent())}`,
    );
  }
}
