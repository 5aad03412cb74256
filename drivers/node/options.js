// Turns a pool file into the one object of options that either library takes.
const { Refusal, Unsupported } = require("./protocol.js");

/** @import {Fields, PoolFile} from "./protocol.js" */

// Node.js fires a longer timer after 1 ms.
const LONGEST_TIMER = 2 ** 31 - 1;

const SET_BY_LAB = /^(host|port|user|password.*|database|ssl.*|uri|connectionString|socketPath|stream|connection)$/;

/**
 * The names that a constructor looks up. Neither library refuses a name, so this is how to learn what the installed
 * version knows.
 * @param {(options: Fields) => unknown} construct
 */
function namesReadBy(construct) {
  /** @type {Set<string>} */
  const names = new Set();
  construct(new Proxy({}, { get: (_, name) => void names.add(String(name)) }));
  return [...names];
}

/**
 * `settings` and `connection` together.
 * @param {PoolFile} file @param {string} library @param {string[]} known
 */
function nativeOptions(file, library, known) {
  /** @type {Fields} */
  const options = {};
  for (const [name, value] of [...Object.entries(file.settings ?? {}), ...Object.entries(file.connection ?? {})]) {
    if (SET_BY_LAB.test(name)) {
      throw new Refusal(`${name} cannot be set: the address, the account and TLS come from the scenario`);
    }
    if (!known.includes(name)) throw new Refusal(`${library} has no option "${name}"${suggest(name, known)}`);
    if (Object.hasOwn(options, name)) throw new Refusal(`${name} is under both settings and connection`);
    options[name] = value;
  }
  return options;
}

/** @param {string} unknown @param {string[]} known */
function suggest(unknown, known) {
  const plain = (/** @type {string} */ name) => name.toLowerCase().replaceAll("_", "");
  const near =
    known.find((name) => plain(name) === plain(unknown)) ??
    known.find((name) => unknown.length > 3 && plain(name).startsWith(plain(unknown)));
  return near ? `; did you mean "${near}"?` : "";
}

/**
 * Sets an option from a portable key, if that was given.
 * @param {Fields} options @param {string} name @param {string} key @param {number | undefined} value
 */
function setPortable(options, name, key, value) {
  if (value === undefined) return;
  if (Object.hasOwn(options, name)) throw new Refusal(`${key} and ${name} set the same thing; give only one`);
  options[name] = value;
}

/**
 * The portable timeouts, none of which may be among those that the library lacks.
 * @param {PoolFile} file @param {Record<string, string>} lacking Layer to reason.
 * @returns {Record<string, number | undefined>}
 */
function portableTimeouts(file, lacking) {
  for (const [layer, limit] of Object.entries(file.timeouts ?? {})) {
    if (lacking[layer]) throw new Unsupported(`timeouts.${layer}`, lacking[layer]);
    if (limit > LONGEST_TIMER) throw new Unsupported(`this timeouts.${layer}`, "Node.js timers end at 24 days");
  }
  return file.timeouts ?? {};
}

/**
 * The libraries take anything for a number, and a duration such as "5s" would become a timer of 1 ms.
 * @param {Fields} options @param {string[]} names
 */
function requireNumbers(options, names) {
  for (const name of names) {
    const value = options[name] ?? 0;
    if (typeof value !== "number" || value < 0 || value > LONGEST_TIMER) {
      throw new Refusal(`${name} must be a number from 0 to ${LONGEST_TIMER}`);
    }
  }
}

/** Those that are set, in whole milliseconds. @param {Record<string, unknown>} timeouts */
function limitsInForce(timeouts) {
  const set = Object.entries(timeouts).filter(([, limit]) => limit);
  return Object.fromEntries(set.map(([layer, limit]) => [layer, Math.ceil(Number(limit))]));
}

/** Warnings for the options that the library replaced. @param {Fields} asked @param {Fields} used */
function differences(asked, used) {
  return Object.keys(used)
    .filter((name) => Object.hasOwn(asked, name) && asked[name] !== used[name])
    .map((name) => `${name} is ${JSON.stringify(used[name])}, not ${JSON.stringify(asked[name])}`);
}

module.exports = {
  differences,
  limitsInForce,
  namesReadBy,
  nativeOptions,
  portableTimeouts,
  requireNumbers,
  setPortable,
};
