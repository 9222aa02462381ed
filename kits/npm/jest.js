// The setup file for Jest: setupFilesAfterEnv: ["fakestash/jest"]
"use strict";

const framework = require("@jest/globals"); // Jest itself provides it
const { setUp } = require("./setup.js");

if (!framework.beforeEach) throw new Error('"fakestash/jest" belongs in setupFilesAfterEnv, not in setupFiles');

// Jest runs the file's own afterAll hooks after ours. So the server stays until the worker's next file, or its end.
const { server, toBeClean, configure } = setUp(framework, () => {});

exports.server = server;
exports.toBeClean = toBeClean;
exports.configure = configure;
