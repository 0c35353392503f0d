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
  lincity-ng-data lomiri-sounds megaglest-data minetest-data neverball-common openclonk-data oxygen-sounds \
  planetblupi-music-ogg scorched3d-data singularity-music supertux-data tuxpaint-stamps-default wesnoth-1.16-music \
  widelands-data xmoto-data; do
  [[ ! -d $corpora/debian/$package ]] || continue
  apt-get download "$package"
  dpkg-deb --extract "$package"_*.deb "$package"
  find "$package" ! -type d ! -iname '*.ogg' ! -iname '*.wav' ! -name '*.g722' ! -name copyright -delete
  mkdir -p "$corpora/debian"
  mv "$package/usr/share" "$corpora/debian/$package"
done

# The acted Czech and Dutch dialogue of Fish Fillets, as a corpus for the tuned recipe.
mkdir -p "$corpora/fillets"
cd "$corpora/fillets"
[[ -f manifest.csv ]] || { echo file && find ../debian/fillets-ng-data-* -name '*.ogg' | sort; } >manifest.csv
