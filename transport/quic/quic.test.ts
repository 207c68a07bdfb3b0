import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { collect, echo, roundTrip, serve } from '../testing/pipes';
import { bindUdp, sendUdp } from './udp';

const LOOPBACK = '127.0.0.1';

/** A relay whose far side can change its address, and which loses every `lossEvery`th datagram. */
async function roamingRelay(port, lossEvery = Infinity) {
  const near = await bindUdp({ host: LOOPBACK, port: 0 });
  let far;
  let client;
  let count = 0;
  const fromClient = [];
  const pass = (socket, datagram, to) =>
    ++count % lossEvery === 0 || sendUdp(socket, datagram, { host: LOOPBACK, port: to });
  const roam = async () => {
    const next = await bindUdp({ host: LOOPBACK, port: 0 });
    far?.close();
    far = next.on('message', (datagram) => pass(near, datagram, client));
  };
  await roam();
  near.on('message', (datagram, from) => {
    client = from.port;
    fromClient.push(datagram);
    pass(far, datagram, port);
  });
  onTestFinished(() => {
    near.close();
    far.close();
  });
  return { port: near.address().port, roam, fromClient, muteClient: () => near.removeAllListeners('message') };
}

test('follows a client through a hundred changes of address', async () => {
  const { listener, dial } = await serve('quic');
  const relay = await roamingRelay(listener.port);
  const pipe = await dial(relay.port);
  const heard = collect(pipe);
  const words = Array.from({ length: 100 }, (_, index) => `<${index}>`);
  for (const word of words) {
    await roundTrip(pipe, heard, word);
    await relay.roam();
  }
  expect(heard.text()).toBe(words.join(''));
});

test('loses nothing where datagrams are lost and the address changes in mid-flow', async () => {
  const { listener, dial } = await serve('quic');
  const relay = await roamingRelay(listener.port, 23);
  const pipe = await dial(relay.port);
  const heard = collect(pipe);
  await roundTrip(pipe, heard, 'key');
  let sent = 'key';
  const send = (text) => {
    sent += text;
    pipe.write(Buffer.from(text));
  };
  // As a client's heartbeat does, this tells the listener the new address when nothing else is being sent.
  const heartbeat = setInterval(send, 100, '.');
  onTestFinished(() => clearInterval(heartbeat));
  const hears = (size) => expect.poll(heard.size, { interval: 1, timeout: 20_000 }).toBeGreaterThanOrEqual(size);
  for (let round = 0; round < 8; round++) {
    send(randomBytes(50_000).toString('hex'));
    const size = sent.length;
    await hears(size - 90_000);
    await relay.roam();
    await hears(size);
  }
  expect(sent.startsWith(heard.text())).toBe(true);
});

test('a repeated or altered packet from another address does not move a client', async () => {
  let far;
  const { listener, dial } = await serve('quic', (pipe, admit) => {
    far = pipe;
    echo(pipe, admit);
  });
  const relay = await roamingRelay(listener.port);
  const pipe = await dial(relay.port);
  const heard = collect(pipe);
  await roundTrip(pipe, heard, 'key');
  const stranger = await bindUdp({ host: LOOPBACK, port: 0 });
  onTestFinished(() => void stranger.close());
  // Otherwise the client's next packet would correct a wrong move, and hide it.
  relay.muteClient();
  const last = relay.fromClient.at(-1);
  for (const datagram of [last, Buffer.concat([last, Buffer.alloc(1)])]) {
    await new Promise((resolve) => stranger.send(datagram, listener.port, LOOPBACK, resolve));
  }
  // The listener reads in order, so once this dial is through it has read those two.
  const member = far;
  await dial();
  member.write(Buffer.from(' still yours'));
  await expect.poll(heard.text, { timeout: 20_000 }).toBe('key still yours');
});

test('datagrams that are not QUIC, or only look like it, disturb nobody', async () => {
  const { listener, dial } = await serve('quic');
  const pipe = await dial();
  const heard = collect(pipe);
  await roundTrip(pipe, heard, 'before');
  const stranger = await bindUdp({ host: LOOPBACK, port: 0 });
  onTestFinished(() => void stranger.close());
  for (let first = 0; first < 256; first++) {
    for (const size of [0, 1, 6, 30, 1200]) {
      const datagram = Buffer.alloc(size, (first * 7) % 24);
      Buffer.from([first, 0, 0, 0, first % 3]).copy(datagram);
      await new Promise((resolve) => stranger.send(datagram, listener.port, LOOPBACK, resolve));
    }
  }
  await roundTrip(pipe, heard, 'after');
  expect(heard.text()).toBe('beforeafter');
});

test('closing the listener ends its pipes at both ends', async () => {
  const { listener, dial } = await serve('quic');
  const pipe = await dial();
  const heard = collect(pipe);
  await roundTrip(pipe, heard, 'key');
  await listener.close();
  expect(String(await heard.closed)).toBe('key');
});
