// Decides by a link's round trip whether keys are predicted on it, and whether guesses are underlined.
import type { PredictMode } from '../../../machine/settings';

/** Each threshold has hysteresis, so that a link near it does not switch back and forth. */
const PREDICT_MS = { on: 30, off: 20 };
const UNDERLINE_MS = { on: 150, off: 120 };

export class PredictionPolicy {
  underlines = false;
  private slow = false;

  constructor(private readonly mode: PredictMode) {}

  get predicts(): boolean {
    return this.mode === 'always' || (this.mode === 'auto' && this.slow);
  }

  /** Records a round trip. Returns whether prediction or underlining has changed. */
  measured(rttMs: number): boolean {
    const { predicts, underlines } = this;
    this.slow = rttMs > PREDICT_MS[this.slow ? 'off' : 'on'];
    this.underlines = rttMs > UNDERLINE_MS[underlines ? 'off' : 'on'];
    return predicts !== this.predicts || (predicts && underlines !== this.underlines);
  }
}
