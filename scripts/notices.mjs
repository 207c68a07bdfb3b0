// Gathers the licences of the bundled libraries, since their terms require a copy in every distribution.
import { readdirSync, readFileSync } from 'node:fs';

/** `inputs` are the paths of all bundled files, relative to the checkout. */
export default function notices(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notice = (folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `== ${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8').trim() : ''}\n`;
  };
  return [...folders].sort().map(notice).join('\n');
}
