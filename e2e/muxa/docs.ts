// The examples in a page of the manual.
import { readFileSync } from 'node:fs';

/** Every fenced block in that language. */
export function examples(page, language) {
  const text = readFileSync(`docs/${page}.md`, 'utf8');
  return Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'gms')), ([, block]) => block);
}

/** The first fenced block in that language. */
export function example(page, language) {
  const [block] = examples(page, language);
  if (!block) throw new Error(`docs/${page}.md has no ${language} example`);
  return block;
}
