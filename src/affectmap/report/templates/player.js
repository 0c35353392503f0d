// The one player, and the selected row's name and scores beside it. It never plays outside that row.
import { channel, detailsOf, end, figure, files, howToEmbed, labelled, leading, nameOf, start, textOf } from "data";
import { events, play, state } from "state";

const CLOSE_ENOUGH = 0.02; // seconds
const [audio, button, position, playOn, message] = ["player", "play", "position", "play-on", "message"].map((id) =>
  document.getElementById(id),
);
let source = null; // { url, from, to } in the audio's own time, and the `offset` of that in the recording
let timer, frame;

function sourceOf(row) {
  const clip = document.getElementById(`clip-${row}`);
  if (clip) return { url: clip.textContent, from: 0, to: Infinity, offset: start[row] };
  const file = files.codes[row];
  const url = files.sounds[file]?.copies[channel[row]] ?? files.links[file];
  return url && start[row] !== null ? { url, from: start[row], to: end[row] ?? Infinity, offset: 0 } : null;
}

const isLoaded = () => source && audio.getAttribute("src") === source.url;
const lastSecond = () => Math.min(source.to, audio.duration || Infinity);
const isInRow = () =>
  audio.currentTime >= source.from - CLOSE_ENOUGH && audio.currentTime < lastSecond() - CLOSE_ENOUGH;

function showScores(row) {
  const scores = d3
    .select("#scores")
    .text("")
    .selectAll("div")
    .data(leading.filter(({ values }) => values[row] !== null))
    .enter()
    .append("div")
    .style("--colour", ({ colour }) => colour);
  scores.append("dt").text(({ name }) => name);
  const values = scores.append("dd");
  values.append("strong").text((measure) => `${figure(measure, measure.values[row])} `);
  values
    .append("small")
    .selectAll("span")
    .data((measure) => {
      const [low, high, rated] = [measure.low, measure.high, measure.rated].map((list) =>
        figure(measure, list?.[row] ?? null),
      );
      return [low && `${low} to ${high} `, rated && `rated ${rated}`].filter(Boolean);
    })
    .enter()
    .append("span")
    .text(String);
}

events.on("select.player", () => {
  const row = state.selected;
  audio.pause();
  source = sourceOf(row);
  if (isLoaded()) audio.currentTime = source.from;
  d3.select("#playing").text(nameOf(row));
  d3.select("#details").text(detailsOf(row));
  d3.select("#transcript").text(textOf(labelled("text"), row));
  const reason = textOf(labelled("reason"), row);
  message.textContent = reason && `No score: ${reason}.`;
  Object.assign(position, { value: 0, disabled: !source });
  showScores(row);
});

function resume() {
  if (!source) {
    message.textContent ||=
      "There is no file to play: this audio came from a stream, a command or an archive, or has gone. Save it as a file, and score that.";
    return;
  }
  if (!isLoaded() || audio.error) {
    audio.src = source.url;
    audio.currentTime = source.from;
  } else if (!isInRow()) {
    audio.currentTime = source.from;
  }
  // A fault in the file arrives as an error event, and a newer choice aborts this one.
  audio.play().catch(({ name }) => {
    if (name === "NotAllowedError")
      message.textContent = "The browser blocked the sound. Press Play, or allow this page to play audio.";
  });
}
events.on("play.player", resume);

function step(places) {
  const place = state.inOrder.indexOf(state.selected);
  const row = state.inOrder[place < 0 ? 0 : place + places];
  if (row !== undefined) play(row);
}

function finish() {
  audio.pause();
  if (playOn.checked) step(1);
}

/** timeupdate comes only four times a second, and would let the next speaker in. */
function stopInTime() {
  clearTimeout(timer);
  if (audio.paused || source.to === Infinity) return;
  const left = source.to - audio.currentTime;
  if (left <= CLOSE_ENOUGH) finish();
  else timer = setTimeout(stopInTime, (1000 * Math.min(left, 1)) / audio.playbackRate);
}

function showTime() {
  cancelAnimationFrame(frame);
  if (!isLoaded()) return;
  position.value = (audio.currentTime - source.from) / (lastSecond() - source.from);
  events.call("time", null, source.offset + audio.currentTime);
  if (!audio.paused) frame = requestAnimationFrame(showTime);
}

function remedy() {
  if (audio.error.code === MediaError.MEDIA_ERR_DECODE)
    return "Check that this computer has a sound output, and that the file is whole.";
  if (source.url.startsWith("data:")) return "This browser lacks MP3: open the page in another.";
  return (
    "If it or this page has moved, put it back. If the browser lacks its format, or the page is to be sent, " +
    `make the page again with ${howToEmbed}.`
  );
}

d3.select(audio)
  .on("play", () => {
    // The keyboard's media keys start the audio too, and it may be an earlier row's.
    if (!source) audio.pause();
    else if (!audio.paused && !(isLoaded() && isInRow())) resume();
  })
  .on("play.button pause.button emptied.button", () =>
    button.setAttribute("aria-label", audio.paused ? "Play" : "Pause"),
  )
  .on("playing.stop seeked.stop timeupdate.stop", stopInTime)
  .on("playing.time seeked.time pause.time", showTime)
  .on("ended", finish)
  .on("error", () => {
    audio.pause();
    message.textContent = source ? `Cannot play ${textOf(files, state.selected)}. ${remedy()}` : "";
  });

button.addEventListener("click", () => (state.selected === null ? step(1) : audio.paused ? resume() : audio.pause()));
d3.select("#previous").on("click", () => step(-1));
d3.select("#next").on("click", () => step(1));
position.addEventListener("input", () => {
  if (isLoaded() && audio.duration) audio.currentTime = source.from + position.value * (lastSecond() - source.from);
});
