// One value in the browser's storage. Where the user has turned storage off, it is simply not remembered.

export function store(storage: () => Storage, key: string) {
  const attempt = <Value>(action: () => Value): Value | undefined => {
    try {
      return action();
    } catch {
      return undefined;
    }
  };
  return {
    get: () => attempt(() => storage().getItem(key)) ?? undefined,
    set: (value: string) => attempt(() => storage().setItem(key, value)),
  };
}
