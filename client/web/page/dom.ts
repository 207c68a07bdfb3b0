// Small helpers for the DOM. Text is only ever set as text; the page's policy forbids parsing HTML at all.

/** An element that index.html is known to have. */
export function find<Found extends Element = HTMLElement>(
  selector: string,
  root: ParentNode = document,
): NoInfer<Found> {
  const found = root.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'style'>> = {},
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties);
}

export function fromTemplate(selector: string): HTMLElement {
  return find('*', document.importNode(find<HTMLTemplateElement>(selector).content, true));
}

/** Leaves unchanged text alone, so that a screen reader does not say it again. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function onClick(selector: string, action: () => void, root: ParentNode = document): void {
  find(selector, root).addEventListener('click', action);
}

/** Whether the user can be taken to be looking at the page. */
export function inFocus(): boolean {
  return !document.hidden && document.hasFocus();
}

export interface Row<Item> {
  readonly element: HTMLElement;
  show(item: Item): void;
  removed?(): void;
}

/** Keeps an element for each item, so that an update moves neither the focus nor what is under the pointer. */
export class KeyedList<Item extends { key: string }, ItsRow extends Row<Item> = Row<Item>> {
  readonly rows = new Map<string, ItsRow>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly create: (item: Item) => ItsRow,
  ) {}

  show(items: Item[]): void {
    const focused = document.activeElement;
    const keys = new Set(items.map(({ key }) => key));
    for (const [key, row] of this.rows) {
      if (keys.has(key)) continue;
      row.element.remove();
      row.removed?.();
      this.rows.delete(key);
    }
    items.forEach((item, index) => {
      const row = this.rows.get(item.key) ?? this.create(item);
      this.rows.set(item.key, row);
      row.show(item);
      const there = this.parent.children[index] ?? null;
      if (there !== row.element) this.parent.insertBefore(row.element, there);
    });
    // An element that is moved loses the focus.
    if (focused instanceof HTMLElement && document.activeElement === document.body)
      focused.focus({ preventScroll: true });
  }
}
