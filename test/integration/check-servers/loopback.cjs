// Preloaded into published servers: it keeps them on the loopback address, and names the port.
const { Server } = require('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function (...args) {
  this.once('listening', () => {
    if (this instanceof require('node:http').Server)
      console.error(`bound to http://127.0.0.1:${this.address().port}/mcp`);
  });
  return listen.call(
    this,
    0,
    '127.0.0.1',
    args.find((arg) => typeof arg === 'function'),
  );
};
