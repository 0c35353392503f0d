"""Every kind of recipe. To add one, write recipes/<kind>/settings.py and list it here."""

from affectmap.recipes.kind import Kind
from affectmap.recipes.lui.settings import LUI
from affectmap.recipes.mapping.settings import MAPPING
from affectmap.recipes.speech.settings import SPEECH
from affectmap.recipes.tuned.settings import TUNED
from affectmap.recipes.voxceleb.settings import VOXCELEB

KINDS: dict[str, Kind] = {
    "mapping": MAPPING,
    "lui": LUI,
    "speech": SPEECH,
    "tuned": TUNED,
    "voxceleb": VOXCELEB,
}
