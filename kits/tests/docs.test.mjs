// Runs the JavaScript and Python of the manual; conformance/manual runs its Go and shell.
// A block whose first line is a comment with a file's name is that file.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { launch, project } from "./project.mjs";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

async function follow(page, env) {
  const files = [...page.matchAll(/^```\w+\n(?:\/\/|#) ([\w.]+\.\w+)\n(.*?)^```/gms)];
  const commands = page.match(/^(npx (vitest|jest)|((fakestash run|env) .* )?node|pytest|python)\b.*/gm);
  assert.ok(files.length > 0 && commands, "the page has no example");
  const dir = project(Object.fromEntries(files.map(([, name, text]) => [name, text])));
  for (const command of commands) {
    const { status, output } = await launch(dir, command.replace(/^npx /, ""), env).ended;
    assert.equal(status, 0, `${command}\n${output}`);
  }
}

for (const path of ["README.md", "docs/guides/javascript.md", "docs/guides/python.md", "kits/npm/README.md", "kits/python/README.md"]) {
  test(path, () => follow(read(path)));
}

test("docs/guides/local-development.md, with the binary in place of its container", async (t) => {
  const page = read("docs/guides/local-development.md");
  const env = Object.fromEntries([...page.matchAll(/^ +(FAKESTASH_\w+): (\S+)/gm)].map((match) => match.slice(1)));
  const { child, printed } = launch(project({}), "fakestash serve --addr 0 --http-addr 0 --data-dir data", env);
  t.after(() => child.kill());
  const [, url] = await printed(/^UPSTASH_REDIS_REST_URL=(.*)\n/m);
  await follow(page.replaceAll("http://localhost:8079", url));
});
