#!/usr/bin/env bash
# Unpacks the sounds, music and speech of some Debian packages into CORPORA/debian, each with its copyright file.
# It installs nothing, and needs no root.
set -euo pipefail
if (($# != 1)); then
  echo "Usage: $0 CORPORA" >&2
  exit 2
fi
corpora=$(cd "$1" && pwd)
downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT
cd "$downloads"

for package in asterisk-core-sounds-{en,es,fr,it,ru}-g722 asterisk-moh-opsound-wav \
  btanks-data caveexpress-data colobot-common-sounds drascula-music \
  extremetuxracer-data fillets-ng-data-{cs,nl} fretsonfire-songs-{muldjord,sectoid} hedgewars-data hyperrogue-music \
  ktuberling-data lincity-ng-data lomiri-sounds megaglest-data minetest-data neverball-common openclonk-data oxygen-sounds \
  planetblupi-music-ogg scorched3d-data singularity-music supertux-data tuxpaint-stamps-default wesnoth-1.16-music \
  widelands-data xmoto-data; do
  [[ ! -d $corpora/debian/$package ]] || continue
  apt-get download "$package"
  dpkg-deb --extract "$package"_*.deb "$package"
  find "$package" ! -type d ! -iname '*.ogg' ! -iname '*.wav' ! -name '*.g722' ! -name copyright -delete
  mkdir -p "$corpora/debian"
  mv "$package/usr/share" "$corpora/debian/$package"
done

# list CORPUS N FIND_ARGUMENT...: every Nth file, as a corpus of unlabelled speech for the tuned recipe.
list() {
  mkdir -p "$corpora/$1"
  cd "$corpora/$1"
  [[ ! -f manifest.csv ]] || return 0
  { echo file && find "${@:3}" | sort | sed -n "1~$2p"; } >"$downloads/manifest.csv"
  mv "$downloads/manifest.csv" .
}
list fillets 1 ../debian/fillets-ng-data-{cs,nl} -name '*.ogg' # acted Czech and Dutch dialogue
list game-voices 3 ../debian/{hedgewars-data,ktuberling-data,tuxpaint-stamps-default} -type f \
  '(' -path '*/voices/*' -o -path '*/ktuberling/*' -o -name '*_desc*[aeglorsu].ogg' ')' ! -name '*,*'
