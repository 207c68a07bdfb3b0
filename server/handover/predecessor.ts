// The old daemon, as the new one sees it during an upgrade. channel.ts lists the steps.
import { Socket } from 'node:net';
import { VERSION } from '../../machine/installation';
import { HandoverChannel, step } from './channel';
import { HANDOVER_FORMAT, SavedDaemon, SavedSessionAndRun } from './state';

export class Predecessor {
  private readonly channel: HandoverChannel;

  constructor(fd: number) {
    this.channel = new HandoverChannel(new Socket({ fd, readable: true, writable: true }));
  }

  async receiveDaemon(): Promise<SavedDaemon> {
    await this.channel.send({ step: 'ready', version: VERSION, formats: [HANDOVER_FORMAT] });
    return this.channel.receive(SavedDaemon);
  }

  receiveSession(): Promise<SavedSessionAndRun> {
    return this.channel.receive(SavedSessionAndRun);
  }

  /** Resolves when this daemon may bind the ports and sockets. */
  loaded(): Promise<void> {
    return this.exchange('loaded', 'bind');
  }

  /** Resolves when this daemon may touch the ptys. */
  async bound(): Promise<void> {
    await this.exchange('bound', 'serve');
    this.channel.close();
  }

  /** If the old daemon has died, this process alone holds the ptys. It has the whole state by now, so it goes on. */
  private async exchange(say: 'loaded' | 'bound', hear: 'bind' | 'serve'): Promise<void> {
    try {
      await this.channel.send({ step: say });
      await this.channel.receive(step(hear));
    } catch (error) {
      if (!this.channel.closed) throw error;
    }
  }
}
