// spider-rs, which records only URLs. Arguments: URL FILE.
const { Website } = require("@spider-rs/spider-rs");

const [start, out] = process.argv.slice(2);
const site = new Website(start);
site.crawl().then(() => require("node:fs").writeFileSync(out, site.getLinks().join("\n")));
