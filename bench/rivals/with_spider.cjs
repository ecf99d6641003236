// The Rust crawler spider, with all sites at once. It stores nothing. Arguments: SEEDS DELAY.
const { Website } = require("@spider-rs/spider-rs");
const seeds = require("fs").readFileSync(process.argv[2], "utf8").trim().split("\n");
const delay = Number(process.argv[3]) * 1000;

/** @param {string} url */
const crawl = (url) => new Website(url).withRespectRobotsTxt(true).withDelay(delay).withDepth(0).build().crawl();

Promise.all(seeds.map(crawl)).then(() => process.exit(0));
