// Runs asynchronous actions one at a time, in the order that they were asked for.

export class SerialQueue {
  private last: Promise<unknown> = Promise.resolve();

  run<Value>(action: () => Promise<Value>): Promise<Value> {
    const result = this.last.then(action);
    this.last = result.catch(() => {});
    return result;
  }
}
