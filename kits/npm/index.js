"use strict";

const { launch } = require("./launch.js");
const { serverOf } = require("./server.js");

/** @type {typeof import("./index.js").start} */
exports.start = async (options = {}) => serverOf(await launch(options));
