import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { CREDENTIAL_MAX } from '../protocol/channels/signing';
import { fillCredential } from './git';

/** Asks the real git, whose only helper is a shell command. */
function fillFrom(helper) {
  const config = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'credential.helper', GIT_CONFIG_VALUE_0: `!${helper} #` };
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...config };
  return fillCredential({ forge: 'forge.example' }, { env, cwd: tmpdir() });
}

test('a credential has only a name and a password, and is undefined where no helper has one', async () => {
  expect(await fillFrom('printf "username=a\\npassword=b\\noauth_refresh_token=c\\n"')).toBe(
    'username=a\npassword=b\n',
  );
  expect(await fillFrom('true')).toBeUndefined();
});

test('a credential past the limit is refused', async () => {
  const room = CREDENTIAL_MAX - 'protocol=https\nhost=forge.example\nusername=a\npassword=\n'.length;
  const withPassword = (length) => fillFrom(`printf "username=a\\npassword=%0${length}d\\n" 0`);
  expect(await withPassword(room)).toContain('0'.repeat(room));
  expect(await withPassword(room + 1)).toBeUndefined();
});
