// The page of `--pick`.

import { start } from "./dom.js";
import { pick } from "./picker.js";
import { ask, farewell } from "./server.js";

const references = await pick(start.given, "Use this");
await ask("choice", { references }).then(
  () => farewell(references ? "Got it" : "Cancelled"),
  (error) => farewell(error.message),
);
