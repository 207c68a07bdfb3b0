// The rig that end-to-end tests and the benchmark share. Tests take `test` from ./fixture, the one file that needs vitest.
export { Agent, type KeyPair, makeKey } from './agent';
export { AGENT, AgentClient, askAgent, identitiesAnswer, signerAt, splitStrings, sshString } from './agent-wire';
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
} from './daemons';
export { DISPLAY_COLOURS, FakeDisplay } from './display';
export { failureOf } from './failure';
export { FakeAgent } from './fake-agent';
export { FakeDaemon } from './fake-daemon';
export { Host, type HostOptions } from './host';
export { Installation } from './installation';
export { CHECKOUT, type Env, type Listener, Machine, type Outcome, type RunOptions } from './machine';
export { need } from './need';
export { RawPeer, SocketPeer } from './peer';
export { commandLine, descriptorCount, isAlive, memoryMb, processTree } from './processes';
export { RawClient } from './raw-client';
export { type Conditions, Relay } from './relay';
export { Screen } from './screen';
export { accepts, dial, exchange, freePort, readToEnd, serve, serveEcho } from './sockets';
export { PREFIX, PROMPT, Term, type TermOptions } from './term';
export { UdpRelay } from './udp-relay';
export { PATIENCE_MS, until } from './wait';
export { RELAYED, TRANSPORTS, type Transport, type Way, wayBy } from './ways';
export { World } from './world';
