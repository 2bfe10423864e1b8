import { expect, test } from "vitest";
import { slug } from "../src/slug";

test("joins words with dashes", () => {
  expect(slug(" Hello World ")).toBe("hello-world");
});
