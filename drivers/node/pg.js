// The pool of node-postgres.
const pg = require("pg");
const { linkOf, noteLink } = require("./links.js");
const options = require("./options.js");
const { Unsupported } = require("./protocol.js");
const { installedVersions } = require("./versions.js");

/** @import {Socket} from "node:net" */
/** @import {Connection, Connector, Pool} from "./library.js" */
/** @import {Database, Fields, PoolFile} from "./protocol.js" */

const LACKING = {
  validation: "pg-pool does not validate connections",
  transaction: "pg has no transaction timeout",
  socket: "pg has no read timeout; use timeouts.statement",
};
const POOL_NUMBERS = ["max", "min", "idleTimeoutMillis", "maxLifetimeSeconds", "maxUses", "connectionTimeoutMillis"];
const CLIENT_NUMBERS = ["query_timeout", "statement_timeout", "lock_timeout", "keepAliveInitialDelayMillis"];
const FUNCTIONS = ["Client", "Promise", "log", "onConnect", "types", "verify"];

// pg's errors have no code, only these words.
const LAYERS = new Map([
  ["timeout exceeded when trying to connect", "acquire"],
  ["Connection terminated due to connection timeout", "connect"],
  ["timeout expired", "connect"],
  ["Query read timeout", "statement"],
]);

/** pg-pool copies its options before it reads them, so its names are taken from its text. */
function knownNames() {
  const text = String(Object.getPrototypeOf(pg.Pool));
  const ofPool = Array.from(text.matchAll(/this\.options\.(\w+)/g), (match) => String(match[1]));
  // Versions that do not act on "min" still give it a default.
  const working = ofPool.filter((name) => name !== "min" || text.includes("_isAboveMin"));
  return [...working, ...options.namesReadBy((probe) => new pg.Client(probe))].filter(
    (name) => !FUNCTIONS.includes(name),
  );
}

/** @param {PoolFile} file @param {string[]} warnings */
function askedOptions(file, warnings) {
  const { acquire, connect, statement } = options.portableTimeouts(file, LACKING);
  const known = knownNames();
  const asked = options.nativeOptions(file, "pg", known);
  if (acquire && connect && acquire !== connect) {
    throw new Unsupported("a timeouts.connect unlike timeouts.acquire", "connectionTimeoutMillis sets both");
  }
  if (file.min_idle && !known.includes("min")) throw new Unsupported("min_idle", "this pg-pool has no min");
  const [given, implied] = acquire ? ["acquire", "connect"] : ["connect", "acquire"];
  options.setPortable(asked, "connectionTimeoutMillis", `timeouts.${given}`, acquire ?? connect);
  options.setPortable(asked, "query_timeout", "timeouts.statement", statement);
  options.setPortable(asked, "max", "max_size", file.max_size);
  options.setPortable(asked, "min", "min_idle", file.min_idle);
  options.requireNumbers(asked, [...POOL_NUMBERS, ...CLIENT_NUMBERS]);
  if (file.max_size && "poolSize" in asked) options.setPortable(asked, "poolSize", "max_size", file.max_size);
  if (acquire !== connect) warnings.push(`timeouts.${given} sets the ${implied} timeout too: pg has one for both`);
  if (file.min_idle) warnings.push("min_idle only spares connections from eviction: pg-pool opens none in advance");
  return asked;
}

/** @param {Database} database @param {PoolFile} file @returns {Pool} */
function open(database, file) {
  /** @type {string[]} */
  const warnings = [];
  const asked = askedOptions(file, warnings);
  const { host, port, user, password } = database;
  const ssl = database.tls ? { rejectUnauthorized: false } : false;
  const pool = new pg.Pool({ ...asked, host, port, user, password, database: database.name, ssl });
  // An error that nobody listens for would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => {
    noteLink(client, /** @type {Socket} */ (client.connection.stream));
    client.on("error", (error) => console.error("connection:", error.message));
  });

  const used = Object.fromEntries(POOL_NUMBERS.map((name) => [name, Reflect.get(pool.options, name)]));
  const wait = used.connectionTimeoutMillis;
  return {
    effective: {
      max_size: Math.ceil(used.max),
      min_idle: knownNames().includes("min") ? used.min : 0,
      timeouts: options.limitsInForce({ acquire: wait, connect: wait, statement: asked.query_timeout }),
      settings: { ...asked, ...used },
    },
    warnings: [...warnings, ...options.differences(asked, used)],
    acquire: async () => lend(await pool.connect()),
    close: () => pool.end(),
  };
}

/** @param {pg.PoolClient} client @returns {Connection} */
function lend(client) {
  return {
    link: linkOf(client),
    async query(text, timeout) {
      const query = { text, rowMode: /** @type {const} */ ("array"), query_timeout: timeout };
      // Several statements give an array of results.
      return [await client.query(query)].flat()[0]?.rows[0]?.[0];
    },
    release: () => client.release(),
    destroy: () => client.release(true),
  };
}

/** @param {Error & Fields} error */
function evidence(error) {
  return error.severity ? { sqlstate: error.code } : { layer: LAYERS.get(error.message) };
}

/** @type {Connector} */
module.exports = {
  engines: ["postgresql"],
  versions: installedVersions("pg", "pg-pool"),
  open,
  evidence,
  connectionOptions: knownNames,
};
