// Lists the hosts and ports that ssh's configuration files mention. For what applies to one host, ask ssh: see
// config.ts.
import { readText } from '../../machine/files';
import { ignoringErrors } from '../../protocol/failure';

/** The distinct values of these keywords, in any block. A file that cannot be read is skipped. */
export async function configuredValues(files: string[], keywords: string[]): Promise<string[]> {
  const { parse } = await import('ssh-config');
  const wanted = new RegExp(`^(${keywords.join('|')})$`, 'i');
  // Each line is parsed alone, because the library throws on some that ssh accepts, such as `Match !final host a`.
  const lines = files.flatMap((file) => ignoringErrors(() => readText(file))?.split('\n') ?? []);
  const values = lines.flatMap((line) => {
    const [parsed] = ignoringErrors(() => parse(line)) ?? [];
    if (!parsed || !('param' in parsed) || !wanted.test(parsed.param)) return [];
    return typeof parsed.value === 'string' ? parsed.value : parsed.value.map(({ val }) => val);
  });
  return [...new Set(values)];
}
