// The views know nothing of each other. Each listens to state.js, and draws what it says.
// Users' text reaches the page only as text: no module writes HTML from a string.
import "map";
import "ratings";
import "table";
import "timeline";
import "player";
import "filters";
import { refilter } from "state";

refilter();
