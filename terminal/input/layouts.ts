// Names a key of a layout that is not Latin by its place on the keyboard, so that commands work without a change of
// layout. A terminal that reports the place itself, as the kitty protocol can, needs no table.

/** The keys of a US keyboard, row by row. Each layout below has the same rows, with a blank where it adds nothing. */
const US = ['`1234567890', 'qwertyuiop[]\\', "asdfghjkl;'", 'zxcvbnm,./'];

/** The usual layout of each script. Where two layouts have a letter in different places, the earlier one counts. */
const LAYOUTS: Record<string, string[]> = {
  russian: ['ё', 'йцукенгшщзхъ', 'фывапролджэ', 'ячсмитьбю'],
  ukrainian: ['', '           їґ', ' і        є', ''],
  belarusian: ['', '        ў', '', ''],
  greek: ['', ' ςερτυθιοπ', 'ασδφγηξκλ', 'ζχψωβνμ'],
  hebrew: ['', ' ׳קראטוןםפ', 'שדגכעיחלךף', 'זסבהנמצתץ'],
  arabic: ['ذ١٢٣٤٥٦٧٨٩٠', 'ضصثقفغعهخحجد', 'شسيبلاتنمكط', 'ئءؤرﻻىةوزظ'],
  persian: [' ۱۲۳۴۵۶۷۸۹۰', '           چ', '  ی      کگ', '      پ'],
  korean: ['', 'ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ', 'ㅁㄴㅇㄹㅎㅗㅓㅏㅣ', 'ㅋㅌㅊㅍㅠㅜㅡ'],
  thai: [' ๅ  ภถ\u0e38\u0e36คตจ', 'ๆไำพะ\u0e31\u0e35รนยบลฃ', 'ฟหกดเ\u0e49\u0e48าสวง', 'ผปแอ\u0e34\u0e37ทมใฝ'],
  georgian: ['', 'ქწერტყუიოპ', 'ასდფგჰჯკლ', 'ზხცვბნმ'],
};

/** A kitty event need not say what shift made of a key. These are the pairs of a US keyboard. */
const UNSHIFTED = "`1234567890-=[]\\;',./";
const SHIFTED = '~!@#$%^&*()_+{}|:"<>?';

export function shifted(name: string): string {
  return [...name].length === 1 ? (SHIFTED[UNSHIFTED.indexOf(name)] ?? name.toUpperCase()) : name;
}

function placeOf(character: string): string | undefined {
  const lower = character.toLowerCase();
  for (const rows of Object.values(LAYOUTS)) {
    const row = rows.findIndex((keys) => keys.includes(lower));
    const key = US[row]?.[rows[row]?.indexOf(lower) ?? -1];
    if (key) return lower === character ? key : shifted(key);
  }
  return undefined;
}

/** Whether the character belongs to a script other than Latin. Latin layouts keep their own letters, wherever those are. */
export function isNotLatin(character: string): boolean {
  return character > '\u036f' && !/\p{Script=Latin}/u.test(character);
}

/** The name of the key in the same place of a US keyboard, such as `C-a` for `C-ф`. Other names stay as they are. */
export function latinKey(name: string): string {
  const character = name.slice(-1);
  const place = isNotLatin(character) && placeOf(character);
  return place ? name.slice(0, -1) + place : name;
}

/** Whether the key is held with Ctrl or Alt, and so types no text. */
export function isModified(name: string): boolean {
  return /^[CM]-./s.test(name);
}
