// Choosing a lesson, waiting for its turn, and showing its result.
import { ask, askForLines, latestOnly, rest } from "./api.js";
import { $, button, el, having } from "./dom.js";
import { plural } from "./format.js";
import { patch } from "./patch.js";
import { drawResult } from "./result.js";
import { drawComplaint } from "./status.js";

/** @import {Lesson, LessonNews} from "./types.js" */

const QUEUE_MS = 300;

const ticket = Math.random().toString(36).slice(2); // this tab's, for the queue
const nextLesson = latestOnly();

/**
 * @param {Lesson} lesson
 * @param {import("./dom.js").Content} content
 */
const showLesson = (lesson, content) => patch($("#lesson"), el("h3", lesson.title), content);

/** @param {LessonNews} news */
function drawProgress({ ahead, step }) {
  const words = ahead ? `Waiting for its turn, behind ${plural(ahead, "other lesson")}.` : `On a scratch server: ${step}…`;
  return having({ "data-key": "progress" }, el("div.empty.progress", el("p", words), el("progress"), el("p", "A lesson takes about five seconds.")));
}

/**
 * @param {Lesson} lesson
 * @param {AbortSignal} signal
 */
async function awaitResult(lesson, signal) {
  for (;;) {
    for await (const line of askForLines(`lessons/${lesson.name}?ticket=${ticket}`, { method: "POST", signal })) {
      /** @type {LessonNews} */
      const news = line;
      if (news.result) return news.result;
      showLesson(lesson, drawProgress(news));
    }
    await rest(QUEUE_MS);
  }
}

/** @param {Lesson} lesson */
async function runLesson(lesson) {
  const signal = nextLesson();
  for (const choice of $("#lessons").children) choice.ariaPressed = String(choice.getAttribute("data-lesson") === lesson.name);
  showLesson(lesson, drawProgress({ step: "starting" }));
  $("#lesson").scrollIntoView({ block: "nearest" });
  try {
    const result = await awaitResult(lesson, signal);
    const { top, bottom } = $("#lesson").getBoundingClientRect();
    showLesson(lesson, drawResult(result.reproduced ? { ...result, tables: [] } : result));
    if (top < innerHeight && bottom > 0) $("#lesson").scrollIntoView({ block: "nearest" }); // unless the reader has moved on
  } catch (error) {
    if (!signal.aborted) patch($("#lesson"), drawComplaint("The lesson did not finish.", error));
  }
}

export async function listLessons() {
  if ($("#lessons").children.length) return;
  /** @type {Lesson[]} */
  const lessons = await ask("lessons");
  patch($("#lessons"), lessons.map((lesson, i) => having({ "data-lesson": lesson.name },
    button("button", [el("b", `${i + 1}. ${lesson.title}`), el("span.muted", lesson.summary)], () => runLesson(lesson)))));
}
