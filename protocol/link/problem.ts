// Turns a Failure into its form on the wire, and back.
import { adviceText, Failure, failureCode } from '../failure';
import type { Problem } from '../messages';
import { stripControls } from '../text';

export function problemOf({ code, message, advice, status }: Failure): Problem {
  const adviceParts = Array.isArray(advice) ? advice : undefined;
  return { code, message, advice: advice && adviceText(advice), adviceParts, status };
}

/** The other end is not trusted: its text is made safe for a terminal, and its exit status may not claim success. */
export function failureOf({ code, message, advice, adviceParts, status = 0 }: Problem): Failure {
  const exitStatus = status >= 1 && status <= 255 ? status : undefined;
  const summary = advice ? message.slice(0, -`; ${advice}`.length) : message;
  const parts = adviceParts?.map((part) => (Array.isArray(part) ? part.map(stripControls) : stripControls(part)));
  return new Failure(failureCode(code), stripControls(summary), parts ?? (advice && stripControls(advice)), exitStatus);
}
