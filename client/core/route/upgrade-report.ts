// Where this process says that it has upgraded a daemon, for clients without `onNotice`. The default is silence.

let report: ((text: string) => void) | undefined;

export function reportUpgradesTo(chosen: (text: string) => void): void {
  report = chosen;
}

export function reportUpgrade(text: string): void {
  report?.(text);
}
