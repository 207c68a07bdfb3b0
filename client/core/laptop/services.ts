// The client's end of the services in protocol/channels/laptop.ts.
import { DOWNLOAD, type LaptopService, OPEN_URL } from '../../../protocol/channels/laptop';
import { messageOf } from '../../../protocol/failure';
import { askerLabel, type LaptopHost, type LaptopRequest } from './context';

/** If an answer rejects, the channel closes with that reason, which the program prints. */
export interface LaptopAnswers {
  /** A host may ask only while this client holds one of its sessions, and may type there. */
  mayAsk(): boolean;
  download(request: LaptopRequest<typeof DOWNLOAD>): Promise<void>;
  openUrl(request: LaptopRequest<typeof OPEN_URL>): Promise<void>;
}

export function serveLaptop(host: LaptopHost, answers: LaptopAnswers): void {
  host.client.use({
    connect({ channels }) {
      const serve = <S extends LaptopService>(service: S, answer: (request: LaptopRequest<S>) => Promise<void>) =>
        channels.serve(service, (channel, params) => {
          if (!answers.mayAsk()) throw new Error('the client only watches this host');
          const request = { host, label: askerLabel(host, params.session), params, channel };
          answer(request).catch((error) => channel.close(messageOf(error)));
        });
      serve(DOWNLOAD, answers.download);
      serve(OPEN_URL, answers.openUrl);
    },
  });
}
