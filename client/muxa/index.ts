// The library: all that muxa can do, for a Node program.
import type { Connect } from './api';
import { openMux } from './open';

export const connect: Connect = (options = {}) => openMux(options, 'program');
