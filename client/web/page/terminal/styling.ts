// Lets xterm set styles under a content security policy that forbids inline styles. xterm has no option for this.

export function allowXtermStyles(nonce: string): void {
  const createElement = document.createElement.bind(document);
  document.createElement = (tag: string, options?: ElementCreationOptions) => {
    const element = createElement(tag, options);
    if (tag === 'style') element.nonce = nonce;
    return element;
  };

  // Without WebGL, xterm sets true colour through the `style` attribute. The policy blocks that, but allows `cssText`.
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
}
