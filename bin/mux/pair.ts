// `mux pair`: remembers a listener's key.
import { usageFailure } from '../../protocol/failure';
import { formatAddress, parseAddress } from '../../protocol/target';
import { command } from '../cli/command';
import { print } from '../cli/main';

export const pairCommand = command({
  name: 'pair',
  usage: '[--forget] URL | --list',
  summary: 'read a key on stdin and remember it for URL',
  flags: {
    list: { help: 'print the URLs that have a key' },
    forget: { help: 'remove the key for URL' },
  },
  operands: [0, 1],
  completes: 'target',
  async run({ flags, operands: [url] }) {
    if (flags.list ? flags.forget || url !== undefined : url === undefined) {
      throw usageFailure('write `mux pair URL`, `mux pair --forget URL` or `mux pair --list`');
    }
    const paired = await import('../../client/hosts/paired');
    if (url === undefined) return print(paired.pairedUrls().reduce((text, each) => `${text}${each}\n`, ''));
    const address = parseAddress(url);
    if (!flags.forget) {
      const { readKey } = await import('../../client/hosts/read-key');
      await paired.storeKey(address, await readKey(address));
    } else if (!(await paired.forgetKey(address))) {
      throw usageFailure(`no key is stored for ${formatAddress(address)}`, 'see `mux pair --list`');
    }
    return 0;
  },
});
