// Numbers, times and names, as people read them.

const BYTE_UNITS = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

export function figure(number) {
  return number.toLocaleString("en", { maximumFractionDigits: Math.abs(number) < 100 ? 2 : 0 });
}

export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function isInBytes(resource) {
  return /memory$|storage$|^hugepages-/.test(resource);
}

export function quantity(resource, value) {
  if (!isInBytes(resource) || value < 1024) return figure(value);
  const power = Math.min(Math.floor(Math.log2(value) / 10), BYTE_UNITS.length - 1);
  return figure(value / 1024 ** power) + BYTE_UNITS[power];
}

export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${Math.max(0, Math.floor(seconds))} s`;
  if (hours < 1) return `${minutes} min`;
  if (hours < 10 && minutes % 60) return `${hours} h ${minutes % 60} min`;
  return hours < 48 ? `${hours} h` : `${Math.floor(hours / 24)} d`;
}

export function secondsBetween(from, to) {
  return (new Date(to) - new Date(from)) / 1000;
}

export function timeOfDay(time) {
  return new Date(time).toLocaleTimeString();
}

export function dateAndTime(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** A first word such as gpu-1 or default/train is a name, and keeps its case. */
export function capitalised(text) {
  return /^[a-z]+([ ,:]|$)/.test(text) && !text.startsWith("troupe") ? text[0].toUpperCase() + text.slice(1) : text;
}

export function sentence(text) {
  return capitalised(text) + (text.endsWith(".") ? "" : ".");
}
