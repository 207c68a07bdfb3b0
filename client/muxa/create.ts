// Starts a session for a script.
import { usageFailure } from '../../protocol/failure';
import { SIZE_MAX } from '../../protocol/limits';
import { checkSessionName, checkWorkspaceName } from '../../protocol/names';
import { CREATE } from '../../protocol/requests';
import { launchFor } from '../core/environment';
import type { NewOptions, Row } from './api';
import type { DaemonClient } from './daemon';

function checkOptions({ command, size }: NewOptions): void {
  if (command?.length === 0)
    throw usageFailure('the command is empty', 'name a program, or leave it out for the shell');
  if (size && ![size.cols, size.rows].every((each) => Number.isInteger(each) && each >= 1 && each <= SIZE_MAX)) {
    throw usageFailure("that is not a terminal's size", `give columns and rows from 1 to ${SIZE_MAX}, as in 120x40`);
  }
}

export async function create(daemon: DaemonClient, options: NewOptions, { start = true } = {}): Promise<Row> {
  checkOptions(options);
  const { name, workspace, command, cwd, env, tags, size } = options;
  const launch = { ...launchFor(daemon.where.target, command, cwd), extraEnv: env, tags };
  const placement =
    workspace === undefined ? undefined : ({ kind: 'workspace', name: checkWorkspaceName(workspace) } as const);
  const params = { name: name === undefined ? undefined : checkSessionName(name), launch, size, placement };
  return daemon.row(await daemon.callStarting(CREATE, params, start));
}
