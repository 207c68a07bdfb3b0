// One value in the browser's storage. Where the user has turned storage off, it is simply not remembered.
import { ignoringErrors } from '../../../protocol/failure';

export function store(storage: () => Storage, key: string) {
  return {
    get: () => ignoringErrors(() => storage().getItem(key)) ?? undefined,
    set: (value: string) => ignoringErrors(() => storage().setItem(key, value)),
  };
}
