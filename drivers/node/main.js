// Puts a Node.js pool under the poolchaos harness. Run as `node main.js DRIVER CONNECTOR`.
const { Application } = require("./application.js");
const { listen, send } = require("./protocol.js");

// PGOPTIONS and the like would configure the pool unseen.
for (const variable of Object.keys(process.env)) {
  if (variable.startsWith("PG")) delete process.env[variable];
}

const name = process.argv[2];
const own = name === "node-pg" || process.argv[3] === "pg" ? require("./pg.js") : require("./mysql2.js");
const library = name === "knex" ? require("./knex.js").knexOver(own) : own;
const application = new Application(library);
send({
  event: "hello",
  protocol: 1,
  name,
  engines: library.engines,
  capabilities: ["ports", "layers", "statement_timeout", "shutdown"],
  versions: { node: process.versions.node, ...library.versions },
});
listen((request) => application.dispatch(request));
