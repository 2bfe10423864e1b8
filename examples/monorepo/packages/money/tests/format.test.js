const { format } = require("../src");

test("shows dollars and cents", () => {
  expect(format(1250)).toBe("$12.50");
});
