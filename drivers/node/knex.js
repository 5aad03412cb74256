// Knex's pool, which is tarn's, over mysql2 or pg.
const { knex } = require("knex");
const { linkOf, noteLink } = require("./links.js");
const options = require("./options.js");
const { Refusal } = require("./protocol.js");
const { installedVersions } = require("./versions.js");

/** @import {Knex} from "knex" */
/** @import {Socket} from "node:net" */
/** @import {Connection, Connector, Library, Pool} from "./library.js" */
/** @import {Database, Fields, PoolFile} from "./protocol.js" */

const LACKING = {
  validation: "Knex asks no server whether a connection works",
  transaction: "Knex has no transaction timeout",
  socket: "neither connector has a read timeout; use timeouts.statement",
};
const TARN_NUMBERS = [
  "min",
  "max",
  "acquireTimeoutMillis",
  "createTimeoutMillis",
  "destroyTimeoutMillis",
  "idleTimeoutMillis",
  "reapIntervalMillis",
  "createRetryIntervalMillis",
];
const KNEX_NUMBERS = ["acquireConnectionTimeout", "maxConnectionLifetimeMillis", "maxConnectionLifetimeJitterMillis"];
// Knex's own default, which takes the place of tarn's.
const USUAL_MIN = 2;
const MYSQL2_CONNECT_TIMEOUT = 10000;

/** @param {Connector} connector @param {Database} database @param {PoolFile} file @returns {Pool} */
function open(connector, database, file) {
  const isPg = connector.engines.includes("postgresql");
  const timeouts = options.portableTimeouts(file, LACKING);
  if (file.defects?.length) throw new Refusal("the knex driver has no defects");
  const known = [...TARN_NUMBERS, ...KNEX_NUMBERS, "propagateCreateError"];
  const settings = options.nativeOptions({ settings: file.settings }, "Knex's pool", known);
  const own = options.nativeOptions(
    { connection: file.connection },
    isPg ? "pg" : "mysql2",
    connector.connectionOptions(),
  );
  const connectName = isPg ? "connectionTimeoutMillis" : "connectTimeout";
  options.setPortable(settings, "max", "max_size", file.max_size);
  options.setPortable(settings, "min", "min_idle", file.min_idle);
  options.setPortable(settings, "acquireTimeoutMillis", "timeouts.acquire", timeouts.acquire);
  options.setPortable(own, connectName, "timeouts.connect", timeouts.connect);
  options.requireNumbers(settings, [...TARN_NUMBERS, ...KNEX_NUMBERS]);
  options.requireNumbers(own, [connectName, "query_timeout"]);
  if (file.max_size) settings.min ??= Math.min(USUAL_MIN, file.max_size);

  const { acquireConnectionTimeout, ...pool } = settings;
  const { host, port, user, password } = database;
  const ssl = database.tls ? { rejectUnauthorized: false } : undefined;
  /** @param {{stream?: Socket, connection: {stream: Socket}}} connection @param {() => void} done */
  const afterCreate = (connection, done) => {
    noteLink(connection, connection.stream ?? connection.connection.stream);
    done();
  };
  const db = knex({
    client: isPg ? "pg" : "mysql2",
    connection: { ...own, host, port, user, password, database: database.name, ssl },
    pool: { ...pool, afterCreate },
    acquireConnectionTimeout: /** @type {number | undefined} */ (acquireConnectionTimeout),
  });

  const used = Object.fromEntries(TARN_NUMBERS.map((name) => [name, db.client.pool[name]]));
  const limits = options.limitsInForce({
    acquire: used.acquireTimeoutMillis,
    connect: shortest(used.createTimeoutMillis, own[connectName] ?? (isPg ? 0 : MYSQL2_CONNECT_TIMEOUT)),
    statement: shortest(timeouts.statement, own.query_timeout),
  });
  return {
    effective: { max_size: used.max, min_idle: used.min, timeouts: limits, settings: { ...own, ...settings, ...used } },
    warnings: options.differences(settings, used),
    acquire: async () => lend(db, await borrow(db, used.acquireTimeoutMillis), isPg, timeouts.statement),
    close: () => db.destroy(),
  };
}

/** Of those that are set; zero if none is. @param {unknown[]} limits */
function shortest(...limits) {
  const set = limits.map(Number).filter((limit) => limit > 0);
  return set.length > 0 ? Math.min(...set) : 0;
}

/** Knex has one error for two of tarn's timers. @param {Knex} db @param {number} limit */
async function borrow(db, limit) {
  const began = performance.now();
  try {
    return await db.client.acquireConnection();
  } catch (error) {
    if (!(error instanceof Error) || error.name !== "KnexTimeoutError") throw error;
    throw Object.assign(error, { layer: performance.now() - began + 20 >= limit ? "acquire" : "connect" });
  }
}

/** @param {Knex} db @param {object} connection @param {boolean} isPg @param {number | undefined} statement @returns {Connection} */
function lend(db, connection, isPg, statement) {
  /** @type {Knex.Transaction | undefined} */
  let transaction;
  return {
    link: linkOf(connection),
    async query(sql, timeout = statement) {
      // For pg, Knex numbers each question mark as a placeholder.
      const text = isPg ? sql.replaceAll("?", "\\?") : sql;
      const query = transaction ? transaction.raw(text) : db.raw(text).connection(connection);
      const result = await (timeout ? query.timeout(timeout) : query);
      const rows = isPg ? [result].flat()[0].rows : result[0];
      return Array.isArray(rows) ? Object.values(rows.flat()[0] ?? {})[0] : undefined;
    },
    async transact(operation) {
      const ending = transaction;
      transaction = undefined;
      if (operation === "begin") {
        transaction = await db.transaction({ connection, doNotRejectOnRollback: true });
      } else if (ending) {
        // Only this promise tells of a failure.
        await Promise.all([ending.executionPromise, operation === "commit" ? ending.commit() : ending.rollback()]);
      }
    },
    release: () => db.client.releaseConnection(connection),
  };
}

/** @param {Connector} connector @returns {Library} */
function knexOver(connector) {
  const name = connector.engines.includes("postgresql") ? "pg" : "mysql2";
  // The first query would load it.
  knex({ client: name });
  return {
    engines: connector.engines,
    versions: { ...installedVersions("knex", "tarn"), [name]: String(connector.versions[name]) },
    open: (database, file) => open(connector, database, file),
    evidence(error) {
      if (error.name === "KnexTimeoutError") return { layer: error.layer ?? "statement" };
      // Knex puts the statement before the connector's words.
      const words = { message: error.message.split(" - ").at(-1) };
      return connector.evidence(Object.assign(Object.create(error), words));
    },
  };
}

module.exports = { knexOver };
