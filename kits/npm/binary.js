// Finds this platform's binary in the package.
"use strict";

const { join } = require("node:path");

const platform = `${process.platform}-${process.arch}`;

exports.binary = join(__dirname, platform, process.platform === "win32" ? "fakestash.exe" : "fakestash");

/**
 * Says why the binary did not start.
 * @param {NodeJS.ErrnoException} error
 */
exports.explain = (error) =>
  `fakestash: error: ${error.code === "ENOENT" ? `this package has no binary for ${platform}` : error.message}`;
