// Starts the live console.
import { poll } from "./api.js";
import { startCommands } from "./command.js";
import { refreshKeys, startKeys } from "./keys.js";
import { listLessons } from "./lessons.js";
import { startLive, watchTimeline } from "./live.js";
import { refreshOverview } from "./overview.js";
import { startSession } from "./session.js";
import { startTips } from "./tip.js";
import { startValue } from "./value.js";

startTips();
startLive();
startKeys();
startValue();
startCommands();
startSession((signal) => {
  watchTimeline(signal);
  poll(signal, refreshOverview);
  poll(signal, refreshKeys);
  poll(signal, listLessons);
});
