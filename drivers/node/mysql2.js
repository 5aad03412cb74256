// The pool of mysql2.
const { promisify } = require("node:util");
const mysql = require("mysql2");
const { linkOf, noteLink } = require("./links.js");
const options = require("./options.js");
const { Unsupported } = require("./protocol.js");
const { installedVersions } = require("./versions.js");

/** @import {Connection, Connector, Pool} from "./library.js" */
/** @import {Database, Fields, PoolFile} from "./protocol.js" */

// The first connect would load these, and take that much longer.
require("node:dns");
require("iconv-lite").encodingExists("utf8");

const LACKING = {
  acquire: "mysql2 waits for a free connection without limit; see queueLimit",
  validation: "mysql2 does not validate connections",
  transaction: "mysql2 has no transaction timeout",
  socket: "mysql2 has no read timeout; use timeouts.statement",
};
const POOL_NUMBERS = ["connectionLimit", "maxIdle", "idleTimeout", "queueLimit"];

/** @param {Database} database @param {PoolFile} file @returns {Pool} */
function open(database, file) {
  const timeouts = options.portableTimeouts(file, LACKING);
  if (file.min_idle) throw new Unsupported("min_idle", "mysql2 opens connections only on demand");
  const known = options.namesReadBy((probe) => mysql.createPool(probe));
  const asked = options.nativeOptions(file, "mysql2", known);
  options.setPortable(asked, "connectionLimit", "max_size", file.max_size);
  options.setPortable(asked, "connectTimeout", "timeouts.connect", timeouts.connect);
  options.requireNumbers(asked, [...POOL_NUMBERS, "connectTimeout", "keepAliveInitialDelay"]);

  const { host, port, user, password } = database;
  const pool = mysql.createPool({
    // MySQL's login needs the server's key when there is no TLS.
    ...(known.includes("allowPublicKeyRetrieval") && { allowPublicKeyRetrieval: true }),
    ...asked,
    ...{ host, port, user, password, database: database.name },
    ...(database.tls && { ssl: { rejectUnauthorized: false } }),
  });
  pool.on("connection", (connection) => {
    noteLink(connection, Reflect.get(connection, "stream"));
    // An error that nobody listens for would end the process.
    connection.on("error", (error) => console.error("connection:", error.message));
  });
  return {
    ...readBack(/** @type {Fields} */ (pool.config), asked, timeouts.statement),
    acquire: async () => lend(await promisify(pool.getConnection).call(pool), timeouts.statement),
    close: () => new Promise((resolve, reject) => pool.end((error) => (error ? reject(error) : resolve()))),
  };
}

/** @param {Fields} config @param {Fields} asked @param {number | undefined} statement */
function readBack(config, asked, statement) {
  const { connectTimeout, enableKeepAlive, keepAliveInitialDelay } = /** @type {Fields} */ (config.connectionConfig);
  /** @type {Fields} */
  const used = { connectTimeout, enableKeepAlive, keepAliveInitialDelay };
  for (const name of [...POOL_NUMBERS, "waitForConnections"]) used[name] = config[name];
  const warnings = options.differences(asked, used);
  if ("idleTimeout" in asked && Number(used.maxIdle) >= Number(used.connectionLimit)) {
    warnings.push("idleTimeout has no effect unless maxIdle is below connectionLimit");
  }
  const effective = {
    max_size: used.connectionLimit || undefined,
    min_idle: 0,
    timeouts: options.limitsInForce({ connect: connectTimeout, statement }),
    settings: { ...asked, ...used },
  };
  return { effective, warnings };
}

/** @param {mysql.PoolConnection} connection @param {number | undefined} statement @returns {Connection} */
function lend(connection, statement) {
  return {
    link: linkOf(connection),
    query: (sql, timeout = statement) =>
      new Promise((resolve, reject) => {
        connection.query({ sql, timeout, rowsAsArray: true }, (error, rows) =>
          error ? reject(error) : resolve(firstValue(rows)),
        );
      }),
    release: () => connection.release(),
    destroy: () => connection.destroy(),
  };
}

/** Rows are arrays, and several results make one more level. @param {unknown} rows @returns {unknown} */
function firstValue(rows) {
  if (!Array.isArray(rows) || !Array.isArray(rows[0])) return undefined;
  return Array.isArray(rows[0][0]) ? rows[0][0][0] : rows[0][0];
}

/** @param {Error & Fields} error */
function evidence(error) {
  if (error.code === "PROTOCOL_SEQUENCE_TIMEOUT") return { layer: "statement" };
  // Only the library's own timer sets "errorno". The kernel's ETIMEDOUT has the same code and words.
  if (error.errorno === "ETIMEDOUT") return { layer: "connect" };
  return Number(error.errno) > 0 ? { code: error.errno, sqlstate: error.sqlState || undefined } : {};
}

/** @type {Connector} */
module.exports = {
  engines: ["mariadb", "mysql"],
  versions: installedVersions("mysql2"),
  open,
  evidence,
  connectionOptions: () => options.namesReadBy((probe) => mysql.createPool(probe)),
};
