/** What kubectl makes of an unquoted word. It follows YAML 1.1, except that dates and `1:30` stay strings. */
export function readPlain(text: string): string | number | boolean | null {
  if (/^(~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) return NaN;
  return (/^[-+.\d]/.test(text) ? readNumber(text.replaceAll('_', '')) : undefined) ?? text;
}

function readNumber(text: string): number | undefined {
  const sign = text.startsWith('-') ? -1 : 1;
  const digits = text.replace(/^[-+]/, '');
  const whole = /^0[0-7]+$/.test(digits) ? `0o${digits}` : digits;
  if (/^0(x[\da-f]+|o[0-7]+|b[01]+)$/i.test(whole) && Number(whole) < 2 ** 64) return sign * Number(whole);
  // A commit hash such as 12e4567 looks like a number, but is too large to be one.
  const isDecimal = /^(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits) && Number.isFinite(Number(digits));
  return isDecimal ? sign * Number(digits) : undefined;
}
