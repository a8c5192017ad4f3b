// The operands of the built-in examples, as their usage lines give them.

/**
 * Reads a usage such as `IN… OUT KEY [SEPARATOR]`.
 * @param {import("./types.js").Info} info
 * @param {string} example
 */
export function operandsOf(info, example) {
  const words = info.examples.find(({ name }) => name === example)?.usage.split(" ") ?? [];
  const others = [];
  for (const word of words.filter((each) => !["IN", "IN…", "OUT"].includes(each))) {
    const name = word.replace(/^\[|\]$/g, "");
    others.push({ name, label: name[0] + name.slice(1).toLowerCase(), isOptional: name !== word });
  }
  return { hasPaths: words.includes("OUT"), hasOneInput: words.includes("IN"), others };
}
