// A second machine behind a real sshd on loopback.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../../protocol/text';
import { type KeyPair, makeKey } from '../agent/agent';
import { Machine, type MachineOptions } from '../machine';
import { need } from '../need';
import { until } from '../wait';
import type { World } from '../world';
import { type Conditions, Relay } from './relay';
import { freePort } from './sockets';

export interface HostOptions extends MachineOptions, Conditions {
  /** By default "box". */
  name?: string;
  /** Shell lines that run at each login, before the command. */
  preamble?: string;
  /** The PATH of a login. The host's `.profile` sets the usual one again for a login shell. */
  path?: string;
  /** Lines for sshd_config, which win over the usual ones. */
  sshdConfig?: string;
}

/**
 * `ssh box` and `mux box` reach it through `relay`, and log in with a key file. `ssh box-agent` goes straight to the
 * same sshd and has no key file, so it gets in only through an agent that was given to `authorize`.
 */
export class Host extends Machine {
  /** The config that the world's `ssh` reads, for all of its hosts. */
  readonly sshConfig = join(this.site.dir, 'ssh_config');
  readonly knownHosts = join(this.site.dir, 'known_hosts');
  /** The `ssh` on every PATH of the world: the real one, with that config. Fit for MUX_SSH too. */
  readonly ssh = join(this.site.tools, 'ssh');
  /** The sshd's own port. */
  port = 0;
  relay!: Relay;
  loginKey!: KeyPair;
  hostKey!: KeyPair;
  private readonly folder = this.site.freshPath('sshd');

  static async start(world: World, options: HostOptions = {}): Promise<Host> {
    const host = new Host(world.site, options.name ?? 'box', options);
    const [hostKey, loginKey] = await Promise.all([makeKey(host, 'host'), makeKey(host, 'login')]);
    host.loginKey = loginKey;
    host.hostKey = hostKey;
    host.port = await freePort();
    host.relay = await Relay.start(world, host.port, options);
    await host.startSshd(hostKey, options);
    host.authorize(loginKey);
    host.introduce(hostKey);
    return host;
  }

  authorize({ publicKey }: KeyPair): void {
    appendFileSync(join(this.folder, 'authorized_keys'), `${publicKey}\n`);
  }

  /** Adds ssh options for this host, such as "ControlMaster auto". They win over those already there. */
  configure(...options: string[]): void {
    writeFileSync(this.sshConfig, `Host ${this.name}\n${options.join('\n')}\n${readFileSync(this.sshConfig, 'utf8')}`);
  }

  /**
   * Puts a relay in the way of direct wss links, as a router that forwards a port: the daemon listens at 127.0.0.2,
   * and clients dial the host's name. Call it before the first login.
   */
  async relayDirectLinks(conditions?: Conditions): Promise<Relay> {
    const port = await freePort();
    this.writeSettings(`direct: ${port}\n`);
    const login = join(this.folder, 'login');
    this.write(login, `export SSH_CONNECTION='127.0.0.1 1 127.0.0.2 22'\n${readFileSync(login, 'utf8')}`);
    return Relay.start(this.site, { host: '127.0.0.2', port }, conditions, port);
  }

  log(): string {
    return readFileSync(join(this.folder, 'log'), 'utf8');
  }

  /** How many logins the sshd has accepted. */
  logins(): number {
    return this.log().match(/^Accepted /gm)?.length ?? 0;
  }

  private async startSshd(hostKey: KeyPair, options: HostOptions): Promise<void> {
    const sshd = need('sshd', 'openssh-server');
    // Only an sshd that runs as root separates privileges, and needs this folder for it.
    if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
    const log = this.write(join(this.folder, 'log'), '');
    const config = [
      options.sshdConfig ?? '',
      `ListenAddress 127.0.0.1:${this.port}`,
      `HostKey ${hostKey.privateFile}`,
      `AuthorizedKeysFile ${this.folder}/authorized_keys`,
      'AuthenticationMethods publickey',
      'UsePAM no',
      'StrictModes no',
      'PidFile none',
      'PermitUserRC no',
      'MaxStartups 256',
      // Keeps the account's own shell away from the real home's start-up files.
      `SetEnv HOME=${this.home}`,
      `ForceCommand exec /bin/sh ${this.writeLogin(options)}`,
    ];
    this.start([sshd, '-D', '-E', log, '-f', this.write(join(this.folder, 'config'), `${config.join('\n')}\n`)]);
    await until(
      () => this.log().includes('Server listening'),
      () => `sshd to listen: ${this.log()}`,
    );
  }

  /** The account is the tester's own, so each login passes through a script that makes it this machine's. */
  private writeLogin({ path, preamble = '' }: HostOptions): string {
    const { TERM: _, ...env } = this.env;
    if (path !== undefined) env.PATH = path;
    const lines = [
      ...Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
      'cd',
      preamble,
      'exec "$SHELL" -c "${SSH_ORIGINAL_COMMAND:-exec $SHELL}"',
    ];
    return this.write(join(this.folder, 'login'), `${lines.join('\n')}\n`);
  }

  private introduce(hostKey: KeyPair): void {
    const { name } = this;
    const config = [
      `Host ${name}`,
      `Port ${this.relay.port}`,
      `IdentityFile ${this.loginKey.privateFile}`,
      'IdentitiesOnly yes',
      `Host ${name}-agent`,
      `Port ${this.port}`,
      'IdentityFile none',
      `Host ${name} ${name}-agent`,
      `HostKeyAlias ${name}`,
      // Whatever name a test gives, ssh stays on loopback and out of the real home.
      'Host *',
      'HostName 127.0.0.1',
      `UserKnownHostsFile ${this.knownHosts}`,
      'GlobalKnownHostsFile none',
      // The default exchange costs a tenth of a second of each login.
      'KexAlgorithms curve25519-sha256',
    ];
    appendFileSync(this.sshConfig, `${config.join('\n')}\n`);
    appendFileSync(this.knownHosts, `${name} ${hostKey.publicKey}\n`);
    const ssh = shellQuote(need('ssh', 'openssh-client'));
    this.write(this.ssh, `#!/bin/sh\nexec ${ssh} -F ${this.sshConfig} "$@"\n`, 0o755);
  }
}
