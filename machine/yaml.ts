// Reads the YAML files that users write, so that every error names the file, the line and the field.
import type * as Yaml from 'yaml';
import type { Failure } from '../protocol/failure';
import { type Fail, readUserFile } from './files';

/** Characters in one file. A roster of 200 sessions has about 40,000. */
export const FILE_MAX = 4 * 1024 * 1024;

/** How deep merge keys (`<<`) may nest. Only a map that merges itself gets this deep. */
const MERGE_DEPTH_MAX = 16;

interface Source {
  yaml: typeof Yaml;
  document: Yaml.Document;
  /** An error about the text at this offset. */
  wrong(offset: number, what: string, advice: string): Failure;
}

/** One value of a file. Each method reads it as one type, or throws an error that says where it is. */
export class Field {
  private readonly node: unknown;

  constructor(
    private readonly source: Source,
    node: unknown,
    /** Such as `sessions[0].env`. Empty for the whole file. */
    private readonly path: string,
    private readonly offset: number,
  ) {
    this.node = source.yaml.isAlias(node) ? node.resolve(source.document) : node;
    if (node && !this.node) throw this.wrong('names an anchor that is not defined', 'put a leading * in quotes');
  }

  wrong(what: string, advice: string): Failure {
    return this.source.wrong(this.offset, `${this.path || 'the file'} ${what}`, advice);
  }

  /** Left out, left blank, or written `null` or `~`. */
  get empty(): boolean {
    const { node } = this;
    if (!this.source.yaml.isScalar(node)) return !node;
    return node.value === '' || (node.type === 'PLAIN' && /^(null|Null|NULL|~)$/.test(String(node.value)));
  }

  get isList(): boolean {
    return this.source.yaml.isSeq(this.node);
  }

  get isMap(): boolean {
    return this.source.yaml.isMap(this.node);
  }

  /** The value as it is written, so `1.10`, `true` and `~` stay text. */
  text(): string {
    if (!this.node) return '';
    if (!this.source.yaml.isScalar(this.node)) throw this.wrong('is not a single value', 'write one, in quotes');
    const text = String(this.node.value ?? '');
    if (text.includes('\0')) throw this.wrong('holds a NUL character', 'remove it');
    return text;
  }

  list(): Field[] {
    const { node, source } = this;
    if (this.empty) return [];
    if (!source.yaml.isSeq(node)) throw this.wrong('is not a list', 'begin each item with "- "');
    return node.items.map((item, index) => new Field(source, item, `${this.path}[${index}]`, this.offsetOf(item)));
  }

  /** Reads a map whose keys the user chooses, such as host names. */
  entries(depth = 0): Map<string, Field> {
    const { node, source } = this;
    const entries = new Map<string, Field>();
    if (this.empty) return entries;
    if (!source.yaml.isMap(node)) throw this.wrong('is not a map', 'write lines of "key: value"');
    if (depth > MERGE_DEPTH_MAX) throw this.wrong('merges itself', 'remove the <<');
    const bases: Field[] = [];
    for (const { key, value } of node.items) {
      const offset = this.offsetOf(key);
      const name = new Field(source, key, `a key of ${this.path || 'the file'}`, offset).text();
      const field = new Field(source, value, name === '<<' ? this.path : this.pathOf(name), offset);
      if (entries.has(name)) throw field.wrong('is there twice', 'keep one');
      if (name === '<<') bases.push(...(field.isList ? field.list() : [field]));
      else entries.set(name, field);
    }
    for (const [name, field] of bases.flatMap((base) => [...base.entries(depth + 1)])) {
      if (!entries.has(name)) entries.set(name, field);
    }
    return entries;
  }

  /** Reads a map that may have only these keys. A key that is left out gets an empty field. */
  record<const Key extends string>(keys: readonly Key[]): Record<Key, Field> {
    const entries = this.entries();
    for (const [name, field] of entries) {
      if (!keys.includes(name as Key)) throw field.wrong('is not a known key', `use one of ${keys.join(', ')}`);
    }
    const fieldOf = (key: Key) => entries.get(key) ?? new Field(this.source, null, this.pathOf(key), this.offset);
    return Object.fromEntries(keys.map((key) => [key, fieldOf(key)])) as Record<Key, Field>;
  }

  private pathOf(key: string): string {
    return this.path ? `${this.path}.${key}` : key;
  }

  private offsetOf(node: unknown): number {
    return (this.source.yaml.isNode(node) ? node.range?.[0] : undefined) ?? this.offset;
  }
}

/** A list of texts, or one text by itself. */
export function textsOf(field: Field): string[] {
  return (field.isList || field.empty ? field.list() : [field]).map((each) => each.text());
}

function causeOf({ code, message }: Yaml.YAMLError, line: string): string {
  if (line.includes('\u00a0')) return 'it has a no-break space';
  return code === 'MULTIPLE_DOCS' ? 'a second document' : message;
}

/** Undefined where there is no such file. The YAML library is loaded only if there is one. */
export async function readYaml(path: string, fail: Fail): Promise<Field | undefined> {
  const text = readUserFile(path, fail);
  if (text === undefined) return undefined;
  if (text.length > FILE_MAX) throw fail(`${path} has more than ${FILE_MAX} characters`, 'split it');
  const yaml = await import('yaml');
  const lineCounter = new yaml.LineCounter();
  // The failsafe schema reads every scalar as text. Repeated keys are left to Field, which can name them.
  const document = yaml.parseDocument(text, {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const lineOf = (offset: number) => Math.max(lineCounter.linePos(Math.min(offset, text.trimEnd().length)).line, 1);
  const wrong = (offset: number, what: string, advice: string) => fail(`${path}:${lineOf(offset)}: ${what}`, advice);

  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (fault) {
    const line = text.split('\n')[lineOf(fault.pos[0]) - 1]?.trim().slice(0, 60);
    const cause = causeOf(fault, line ?? '');
    throw wrong(fault.pos[0], `"${line}" is not valid YAML (${cause})`, 'check its indentation and quotes');
  }
  return new Field({ yaml, document, wrong }, document.contents, '', document.contents?.range[0] ?? 0);
}
