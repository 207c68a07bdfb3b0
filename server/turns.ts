// Runs asynchronous actions one at a time, in the order that they were asked for.

export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<Value>(action: () => Promise<Value>): Promise<Value> {
    const result = this.last.then(action);
    this.last = result.catch(() => {});
    return result;
  }
}
