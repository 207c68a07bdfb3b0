// What the soak does to a daemon. Each exercise checks its own outcome, and throws where it is wrong.
import { Agent, daemonsOf, type Term, until, type Way, type World, wayBy } from '../../e2e/rig';

/** About 600 KB, which overflows a session's history and still leaves time for the other exercises. */
const FLOOD_LINES = 100_000;

/** More than a session has channels, so that some wait in its queue. */
const SIGNATURES = 12;

export class Exercises {
  private constructor(
    private readonly world: World,
    private readonly way: Way,
    private readonly agent: Agent,
    /** Attached with -A through a relay, from the start to the end. */
    private readonly resident: Term,
    private readonly shell: string,
  ) {}

  static async prepare(world: World): Promise<Exercises> {
    const [way, agent] = await Promise.all([wayBy(world, 'wss'), Agent.start(world, 'alice')]);
    way.far.write('key.pub', agent.key.publicKey);
    const resident = await way.attach(['-A', '-s', 'resident'], { env: agent.env });
    return new Exercises(world, way, agent, resident, await resident.ok('echo $$'));
  }

  async daemon(): Promise<number> {
    return (await this.way.far.status()).pid;
  }

  async round(): Promise<void> {
    await this.visit();
    await this.floodAndDrop();
    await this.sign();
  }

  async upgrade(): Promise<void> {
    await this.way.far.ok(['muxd', 'upgrade']);
    await this.checkShell();
  }

  /** Checks that only two daemons are left, the current one and the shell's parent, and that no fault was logged. */
  async leftNothing(): Promise<boolean> {
    const daemons = daemonsOf(this.world).length;
    const faults = (await this.way.far.ok(['muxd', 'log'])).match(/fault in .*/g) ?? [];
    const clean = daemons === 2 && faults.length === 0;
    console.log(
      [
        `${clean ? 'ok  ' : 'FAIL'} ${daemons} daemons are left, and ${faults.length} faults were logged`,
        ...faults,
      ].join('\n'),
    );
    return clean;
  }

  /** One client creates a session and is killed. Another attaches to that session and ends it. */
  private async visit(): Promise<void> {
    const killed = await this.way.attach(['-A', '-s', 'visited'], { env: this.agent.env });
    killed.kill();
    const visitor = await this.way.far.attach(['-s', 'visited'], { cols: 100 });
    visitor.type('exit 3');
    const status = await visitor.exited();
    for (const term of [killed, visitor]) term.hangUp();
    if (status !== 3) throw new Error(`a session that exited 3 was reported as ${status}`);
  }

  private async floodAndDrop(): Promise<void> {
    const { resident, way } = this;
    resident.type(`seq ${FLOOD_LINES}; echo flooded-$?`);
    await resident.expect(/^\d+\r$/m);
    way.relay?.cut();
    await resident.expect('flooded-0');
    await this.checkShell();
  }

  private async sign(): Promise<void> {
    const sign = 'echo data | ssh-keygen -Y sign -n soak -f ~/key.pub';
    const output = await this.resident.ok(`(for n in $(seq ${SIGNATURES}); do ${sign} & done; wait)`);
    const count = output.match(/BEGIN SSH SIGNATURE/g)?.length;
    if (count !== SIGNATURES) throw new Error(`${count ?? 0} of ${SIGNATURES} signatures were made: ${output}`);
    await until(async () => (await this.way.far.status()).agent.open === 0, 'the agent channels to close');
  }

  private async checkShell(): Promise<void> {
    const shell = await this.resident.ok('echo $$');
    if (shell !== this.shell) throw new Error(`the shell was ${this.shell}, and is now ${shell}`);
  }
}
