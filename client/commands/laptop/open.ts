// `mux open`: asks the client of this session to open a URL.
import { OPEN_URL, URL_MAX } from '../../../protocol/channels/laptop';
import { Failure, usageFailure } from '../../../protocol/failure';
import { stripControls } from '../../../protocol/text';
import { readWebAddress } from '../../core/web-address';
import { askLaptop } from './ask';

/** Resolves once the client has the request. If no client takes it, prints the URL, for the user to open by hand. */
export async function openUrl(url: string): Promise<void> {
  readWebAddress(url);
  try {
    if (url.length > URL_MAX) throw usageFailure(`the URL has more than ${URL_MAX} characters`, 'open it by hand');
    const refusal = await askLaptop(
      OPEN_URL,
      { url },
      (channel) => new Promise<string | undefined>((closed) => channel.handle({ data() {}, closed })),
    );
    if (refusal !== undefined) throw new Failure('refused', refusal);
  } catch (error) {
    await new Promise((written) => process.stderr.write(`${stripControls(url)}\n`, written));
    throw error;
  }
}
