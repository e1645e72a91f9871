// The packed extension in real VS Code. Each file in features/ is one group of tests.
import { after, afterEach, before, describe } from "node:test";
import { workbench } from "./driver";
import { assembly } from "./features/assembly";
import { build } from "./features/build";
import { comparing } from "./features/comparing";
import { compilerPasses } from "./features/compiler-passes";
import { debug } from "./features/debug";
import { diagnostics } from "./features/diagnostics";
import { graph } from "./features/graph";
import { language } from "./features/language";
import { navigation } from "./features/navigation";
import { optimiser } from "./features/optimiser";
import { profile } from "./features/profile";
import { reading } from "./features/reading";
import { rename } from "./features/rename";
import { run } from "./features/run";
import { settings } from "./features/settings";
import { showIr } from "./features/show-ir";
import { status } from "./features/status";
import { task } from "./features/task";
import { typing } from "./features/typing";
import { writing } from "./features/writing";

describe("VS Code", () => {
  before(() => workbench.start());
  after(() => workbench.stop());
  afterEach(async (test) => {
    await workbench.screenshot(test.name);
    await workbench.reset();
  });

  describe("language", language);
  describe("diagnostics", diagnostics);
  describe("navigation", navigation);
  describe("reading", reading);
  describe("writing", writing);
  describe("typing", typing);
  describe("comparing", comparing);
  describe("Show IR", showIr);
  describe("the compiler's passes", compilerPasses);
  describe("status", status);
  describe("rename", rename);
  describe("optimiser", optimiser);
  describe("graph", graph);
  describe("run", run);
  describe("profile", profile);
  describe("debugging", debug);
  describe("assembly", assembly);
  describe("task", task);
  describe("build", build);
  describe("settings", settings);
});
