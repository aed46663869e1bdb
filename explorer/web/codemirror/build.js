// Writes assets/vendor/, so that users need neither Node nor a CDN.
import { buildSync } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";

const { metafile } = buildSync({
  entryPoints: ["exports.js"],
  outfile: "../assets/vendor/codemirror.js",
  banner: { js: "// CodeMirror 6, built by `make editor`. Its licences are in codemirror-licences.txt." },
  bundle: true,
  minify: true,
  format: "esm",
  metafile: true,
});
const packages = new Set(Object.keys(metafile.inputs).map((path) => path.match(/^node_modules\/((@[^/]+\/)?[^/]+)/)?.[1]));
const licences = [...packages].filter(Boolean).map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`);
writeFileSync("../assets/vendor/codemirror-licences.txt", licences.join("\n----\n\n"));
