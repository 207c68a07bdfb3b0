// `mux download`, as `mux` gets it: saves the files in the downloads folder, once the user has accepted.
import { homedir } from 'node:os';
import { basename } from 'node:path';
import { expandHome } from '../../../../machine/folders';
import type { Settings } from '../../../../machine/settings';
import type { DOWNLOAD } from '../../../../protocol/channels/laptop';
import { messageOf } from '../../../../protocol/failure';
import { describeNames } from '../../../../transport/files/describe';
import type { LaptopContext, LaptopRequest } from '../../../core/laptop/context';
import { askToSave, downloadTarget, receiverFor, removeAbandoned } from '../../../core/laptop/download';
import { type ProgressContext, showProgress } from './progress';

export async function answerDownload(
  context: LaptopContext & ProgressContext & { readonly settings: Settings },
  request: LaptopRequest<typeof DOWNLOAD>,
): Promise<void> {
  const receiver = receiverFor(request);
  const folder = expandHome(context.settings.downloads);
  const where = folder.startsWith(`${homedir()}/`) ? `~${folder.slice(homedir().length)}` : folder;
  if (!receiver || !(await askToSave(context, request, { receiver, effect: `saves to ${where}` }))) return;

  const { contents } = receiver;
  removeAbandoned(folder);
  const running = receiver.run(downloadTarget(folder), { tellsPaths: false });
  try {
    const paths = await showProgress(context, { verb: 'downloading', end: receiver, contents }, running);
    context.notice(`saved ${describeNames(paths.map((path) => basename(path)))} in ${where}`);
  } catch (error) {
    context.notice(`${describeNames(contents.names)} was not saved in ${where}: ${messageOf(error)}`);
  }
}
