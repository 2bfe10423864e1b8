import { expect, test } from "vitest";
import { label } from "../src/label";

test("puts the price after the name", () => {
  expect(label("Tea", 300)).toBe("Tea: $3.00");
});
