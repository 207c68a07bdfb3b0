// Measures a new link's round trip.
import type { Link } from '../../protocol/link/link';

/** A link that is typed on sends no pings, so a wrong estimate would last. It is the least of this many samples. */
const FIRST_SAMPLES = 3;

/** The caller sends the first ping. That one waits behind the attach at both ends, so its time is not reported. */
export function reportRoundTrips(link: Link, report: (ms: number) => void): void {
  let samples = 0;
  link.onRoundTrip = (ms) => {
    if (++samples < FIRST_SAMPLES) link.ping();
    if (samples > 1) report(ms);
  };
}
