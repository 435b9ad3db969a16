// Prints what the official AsyncAPI parser finds wrong with a document, as JSON.
const { Parser } = require("@asyncapi/parser");

new Parser().parse(require("fs").readFileSync(process.argv[2], "utf8")).then(({ diagnostics }) => {
  const problems = diagnostics.filter((found) => found.severity <= 1); // Errors and warnings.
  console.log(JSON.stringify(problems.map((found) => `${found.path.join("/")}: ${found.message}`)));
});
