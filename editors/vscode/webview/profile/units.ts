// Numbers, as the report in the terminal shows them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const GROUPED = new Intl.NumberFormat("en");

export function count(amount: number): string {
  return GROUPED.format(amount);
}

export function bytes(amount: number): string {
  const power = Math.floor(Math.log2(Math.max(amount, 1)) / 10);
  return `${(amount / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ""}`;
}

export function share(part: number, whole: number): string {
  const percent = (100 * part) / Math.max(whole, 1);
  return part > 0 && percent < 1 ? "<1%" : `${percent.toFixed(0)}%`;
}
