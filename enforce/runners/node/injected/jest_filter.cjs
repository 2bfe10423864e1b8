// Picks test files by exact path, where Jest's own arguments are patterns.
const { hideInstrumentation, isWanted } = require("./shared.cjs");

// Jest loads the filter before the global setup and the first test.
hideInstrumentation();

module.exports = async (files) => {
  const wanted = files.filter(isWanted);
  // Jest 30 reads paths, and Jest 29 reads objects. Each passes over the other form.
  return { filtered: [...wanted, ...wanted.map((test) => ({ test }))] };
};
