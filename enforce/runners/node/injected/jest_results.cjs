// Stands in for the project's testResultsProcessor, which could rewrite the exit code.
module.exports = (results) => results;
