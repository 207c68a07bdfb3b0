// The examples in a page of the manual.
import { readFileSync } from 'node:fs';

/** The first fenced block in that language. */
export function example(page, language) {
  const text = readFileSync(`docs/${page}.md`, 'utf8');
  const [, block] = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'ms').exec(text) ?? [];
  if (!block) throw new Error(`docs/${page}.md has no ${language} example`);
  return block;
}
