// Preloaded into a service under audit. A Node.js process that waits has no stack to dump, so this keeps, for each
// TCP connection, the stack of the first write that has had no answer, in a file named after the local port.
const fs = require("node:fs");
const net = require("node:net");

const folder = process.env.POOLCHAOS_STACKS;
/** @type {WeakMap<net.Socket, number>} How much each had read when its stack was last kept. */
const readAtLastWrite = new WeakMap();
const write = net.Socket.prototype.write;

/** @param {net.Socket} socket */
function keepStack(socket) {
  // A socket that a server has accepted carries the service's own answers.
  if (Reflect.get(socket, "server") || !socket.localPort || readAtLastWrite.get(socket) === socket.bytesRead) return;
  readAtLastWrite.set(socket, socket.bytesRead);
  const limit = Error.stackTraceLimit;
  try {
    Error.stackTraceLimit = 100;
    fs.writeFileSync(`${folder}/${socket.localPort}`, String(new Error().stack));
  } catch {
    // The service must run as it would without this.
  } finally {
    Error.stackTraceLimit = limit;
  }
}

/** @param {unknown[]} given */
net.Socket.prototype.write = function (...given) {
  keepStack(this);
  return Reflect.apply(write, this, given);
};
