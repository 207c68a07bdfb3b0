// The signals that end `mux`, which must restore the terminal first.

export const FATAL_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGALRM', 'SIGUSR2', 'SIGXCPU'] as const;
export type FatalSignal = (typeof FATAL_SIGNALS)[number];

/** Returns a function to call once they have other handlers. It passes on the first signal that came meanwhile. */
export function holdFatalSignals(): () => void {
  let held: NodeJS.Signals | undefined;
  const hold = (name: NodeJS.Signals) => {
    held ??= name;
  };
  for (const name of FATAL_SIGNALS) process.on(name, hold);
  return () => {
    for (const name of FATAL_SIGNALS) process.off(name, hold);
    if (held) process.emit(held, held);
  };
}
