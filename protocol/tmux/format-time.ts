// Times in tmux's formats: strftime(3) in the C locale, and the short form of `#{t/p:...}`.

const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAY_MS = 86_400_000;

const COMPOUNDS: Record<string, string> = {
  c: '%a %b %e %T %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  h: '%b',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%D',
  X: '%T',
};

/** A number comes with its width, and the character that pads it. */
function fieldOf(letter: string, date: Date): string | [value: number, width: number, pad: string] | undefined {
  const [year, hour, east] = [date.getFullYear(), date.getHours(), -date.getTimezoneOffset()];
  const zone = () => new Intl.DateTimeFormat('en-US', { timeZoneName: 'short' }).formatToParts(date).at(-1)?.value;
  const fields: Record<string, () => ReturnType<typeof fieldOf>> = {
    a: () => DAYS[date.getDay()]?.slice(0, 3),
    A: () => DAYS[date.getDay()],
    b: () => MONTHS[date.getMonth()]?.slice(0, 3),
    B: () => MONTHS[date.getMonth()],
    C: () => [Math.floor(year / 100), 2, '0'],
    d: () => [date.getDate(), 2, '0'],
    e: () => [date.getDate(), 2, ' '],
    H: () => [hour, 2, '0'],
    I: () => [hour % 12 || 12, 2, '0'],
    j: () => [(Date.UTC(year, date.getMonth(), date.getDate()) - Date.UTC(year, 0, 0)) / DAY_MS, 3, '0'],
    k: () => [hour, 2, ' '],
    l: () => [hour % 12 || 12, 2, ' '],
    m: () => [date.getMonth() + 1, 2, '0'],
    M: () => [date.getMinutes(), 2, '0'],
    n: () => '\n',
    p: () => (hour < 12 ? 'AM' : 'PM'),
    P: () => (hour < 12 ? 'am' : 'pm'),
    s: () => String(Math.floor(date.getTime() / 1000)),
    S: () => [date.getSeconds(), 2, '0'],
    t: () => '\t',
    u: () => String(date.getDay() || 7),
    w: () => String(date.getDay()),
    y: () => [year % 100, 2, '0'],
    Y: () => String(year),
    z: () => (east < 0 ? '-' : '+') + String(Math.abs(Math.trunc(east / 60) * 100 + (east % 60))).padStart(4, '0'),
    Z: zone,
    '%': () => '%',
  };
  return fields[letter]?.();
}

export function strftime(format: string, date: Date): string {
  return format.replace(/%([-_0]?)([a-z%])/gi, (whole, padding: string, letter: string) => {
    const compound = COMPOUNDS[letter];
    const field = compound ? strftime(compound, date) : (fieldOf(letter, date) ?? whole);
    if (typeof field === 'string') return field;
    const [value, width, pad] = field;
    return String(value).padStart(padding === '-' ? 0 : width, padding.replace('_', ' ') || pad);
  });
}

/** The older the time, the coarser. */
export function shortTime(date: Date, now: Date): string {
  const age = now.getTime() - date.getTime();
  const months = (now.getFullYear() - date.getFullYear()) * 12 + now.getMonth() - date.getMonth();
  if (age < DAY_MS) return strftime('%H:%M', date);
  if (months === 0 || age < 28 * DAY_MS) return strftime('%a%d', date);
  return strftime(months < 12 ? '%d%b' : '%h%y', date);
}
