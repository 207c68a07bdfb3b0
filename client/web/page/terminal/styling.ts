// Lets xterm style itself under a policy that allows no inline styles. xterm has no option for either of these.

export function allowXtermStyles(nonce: string): void {
  const createElement = document.createElement.bind(document);
  document.createElement = (tag: string, options?: ElementCreationOptions) => {
    const element = createElement(tag, options);
    if (tag === 'style') element.nonce = nonce;
    return element;
  };

  // Without WebGL, true colour is set as a style attribute, which the policy blocks where it allows the property.
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
}
