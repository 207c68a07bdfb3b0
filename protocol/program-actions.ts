// The actions of `mux do`. They are apart from requests.ts so that the command line can list them without loading it.

/** What a program may ask of its client. None of it types anything, ends anything, or offers keys anywhere new. */
export const PROGRAM_ACTIONS = ['focus-left', 'focus-down', 'focus-up', 'focus-right', 'zoom'] as const;
