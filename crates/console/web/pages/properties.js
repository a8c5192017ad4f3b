// Properties as the form's text: one `key=value` on each line.

/**
 * Spaces around the key and the value are dropped, and so is a `-D` before them. A value in double quotes is a JSON
 * string, which can hold anything.
 * @param {string} line
 * @returns {[string, string]}
 */
function parseLine(line) {
  const isPasted = line.startsWith("-D");
  if (isPasted && /\s-D|['"]|\\$/.test(line)) {
    throw new Error(`“${line}” is written for a shell. Put each key=value on a line of its own, without -D.`);
  }
  const [, key, value] = /^(?:-D)?\s*([^\s=]+)\s*=\s*(.*)$/.exec(line) ?? [];
  if (key === undefined) throw new Error(`“${line}” is not a property. Write each as key=value.`);
  try {
    return [key, value.startsWith('"') ? JSON.parse(value) : value];
  } catch {
    throw new Error(`The value of ${key} starts with a double quote, so all of it must be one JSON string.`);
  }
}

/**
 * @param {string} text
 * @param {Record<string, string>} ofFields The properties that have fields of their own. Empty ones are not set.
 * @returns {Record<string, string>}
 */
export function parseProperties(text, ofFields) {
  const properties = new Map(Object.entries(ofFields).filter(([, value]) => value));
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [key, value] = parseLine(line.trim());
    if (properties.has(key)) throw new Error(`${key} is set twice.`);
    properties.set(key, value);
  }
  return Object.fromEntries(properties);
}

/** @param {Record<string, string>} properties */
export function formatProperties(properties) {
  const lines = [];
  for (const [key, value] of Object.entries(properties)) {
    const needsQuotes = /^["\s]|\s$|[\p{Cc}\u2028\u2029]/u.test(value);
    lines.push(`${key}=${needsQuotes ? JSON.stringify(value) : value}`);
  }
  return lines.join("\n");
}
