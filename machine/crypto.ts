// Loading node:crypto takes several milliseconds, so code that is loaded ahead of an ssh login gets it only when it needs it.

export function loadCrypto(): typeof import('node:crypto') {
  return require('node:crypto');
}
