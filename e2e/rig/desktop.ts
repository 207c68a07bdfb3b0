// A real X display, for its clipboard.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { need } from './need';
import { until } from './wait';
import type { World } from './world';

const CLIPBOARD = ['-selection', 'clipboard'];

export class Desktop {
  /** Give `env` to a program that should see the display. */
  private constructor(
    private readonly world: World,
    readonly env: { DISPLAY: string },
  ) {}

  static async start(world: World): Promise<Desktop> {
    const server = world.start([need('Xvfb', 'xvfb'), '-displayfd', '1', '-nolisten', 'tcp', '-noreset']);
    const number = Number.parseInt(String(await once(server.stdout, 'data')), 10);
    world.defer(() => rmSync(`/tmp/.X11-unix/X${number}`, { force: true }));
    return new Desktop(world, { DISPLAY: `:${number}` });
  }

  /** Resolves once the clipboard has this content. */
  async copy(type: string, content: string | Uint8Array): Promise<void> {
    this.world.start([need('xclip'), '-quiet', ...CLIPBOARD, '-target', type], this).stdin.end(content);
    await until(async () => (await this.read('TARGETS')).includes(type), `the clipboard to have ${type}`);
  }

  async read(type = 'UTF8_STRING'): Promise<string> {
    return (await this.world.run([need('xclip'), '-out', ...CLIPBOARD, '-target', type], this)).stdout;
  }
}
