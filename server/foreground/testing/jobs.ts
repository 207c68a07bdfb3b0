// Snapshots of a foreground job, for the tests of the rules.

/** Each member is a command line, or the fields in which it differs from a process that reads its terminal. */
export function job(facts, ...members) {
  const described = members.map((member, index) => ({
    ...{ pid: 100 + index, parent: 1, waitsFor: 'terminal', stdin: true, stdout: true, subshell: false },
    ...(typeof member === 'string' ? { words: member.split(' ') } : member),
  }));
  return { own: false, hasSecondTerminal: false, replaced: false, source: 'proc', members: described, ...facts };
}
