// Tells those who offer an agent when they stop or start being the signer, without a stream of notices.
//
// Two people who type in turn change the signer with every key. So each is told of the first two changes, one each
// way, and of no more until the signer has stayed the same for a while, or someone has come or gone.

const BURST = 2;
export const STEADY_MS = 30_000;

export interface Person {
  readonly label: string;
  /** The same across its redials. */
  readonly resume: object;
  notify(text: string): void;
}

export class SignerNotices {
  /** What each offerer believes, and how many more notices it may get at once. */
  private readonly told = new WeakMap<object, { signs: boolean; left: number }>();
  private signer: Person | undefined;
  private offerers: Person[] = [];
  private timer: NodeJS.Timeout | undefined;

  /** `offerers` are those with a person at them. One that is seen for the first time is told nothing. */
  update(signer: Person | undefined, offerers: Person[]): void {
    if (signer?.resume !== this.signer?.resume) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.refresh(), STEADY_MS).unref();
    }
    this.signer = signer;
    this.offerers = offerers;
    for (const offerer of offerers) {
      const signs = offerer === signer;
      const told = this.told.get(offerer.resume) ?? { signs, left: BURST };
      this.told.set(offerer.resume, told);
      if (!signer || told.signs === signs || told.left === 0) continue;
      Object.assign(told, { signs, left: told.left - 1 });
      offerer.notify(
        signs ? 'your keys sign here again' : `the keys of ${signer.label} sign here now; type to use yours`,
      );
    }
  }

  /** Lifts the limit, and corrects whoever was last told something that no longer holds. */
  refresh(): void {
    for (const { resume } of this.offerers) Object.assign(this.told.get(resume) ?? {}, { left: BURST });
    this.update(this.signer, this.offerers);
  }
}
