// The rig that end-to-end tests and the benchmark share. Tests take `test` from ./fixture, the one file that needs vitest.
export { Agent, type KeyPair, makeKey } from './agent/agent';
export { AGENT, AgentClient, askAgent, identitiesAnswer, signerAt, splitStrings, sshString } from './agent/agent-wire';
export { FakeAgent } from './agent/fake-agent';
export { removeFiles } from './cleaner';
export { TestClock } from './clock';
export {
  crashDaemon,
  cutPower,
  daemonsOf,
  foregroundDaemon,
  gone,
  keepersOf,
  killForGood,
  killNow,
  openFiles,
  reboot,
  stopNow,
} from './daemons';
export { failureOf } from './failure';
export { Installation } from './installation';
export { CHECKOUT, type Env, type Listener, Machine, type Outcome, type RunOptions } from './machine';
export { need } from './need';
export { Host, type HostOptions } from './network/host';
export { type Conditions, Relay } from './network/relay';
export { accepts, dial, exchange, freePort, readToEnd, serve, serveEcho } from './network/sockets';
export { UdpRelay } from './network/udp-relay';
export { RELAYED, TRANSPORTS, type Transport, type Way, wayBy } from './network/ways';
export { commandLine, descriptorCount, isAlive, memoryMb, processTree } from './processes';
export { DISPLAY_COLOURS, FakeDisplay } from './terminal/display';
export { Screen } from './terminal/screen';
export { PREFIX, PROMPT, Term, type TermOptions } from './terminal/term';
export { PATIENCE_MS, until } from './wait';
export { FakeDaemon } from './wire/fake-daemon';
export { RawPeer, SocketPeer } from './wire/peer';
export { RawClient } from './wire/raw-client';
export { World } from './world';
