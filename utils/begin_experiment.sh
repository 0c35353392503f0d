# shellcheck shell=bash disable=SC2154
# Sourced by run.sh: checks its options, takes the experiment's lock, and defines 'stage'.

checked=$("$affectmap_python" "$root/local/check_options.py" \
  "recipe=$recipe" "stage=$stage" "stop_stage=$stop_stage" "work=$work" "name=$name" "corpora=$corpora" \
  "train=$train" "test=$test" "extractor=$extractor" "engine=$engine" "regressor=$regressor" "seed=$seed" \
  "config=$config" "nj=$nj" "cmd=$cmd")

exp=$work/exp/${name:-$recipe}
# The lock belongs to this descriptor, so the system frees it when the run ends, however it ends.
exec 9>>"$exp/.lock"
printf %s "$checked" | "$affectmap_python" "$root/local/begin_experiment.py" 9 $$

# stage NUMBER TITLE SCRIPT [STEP]
stage() {
  if ((10#$stage <= $1 && $1 <= 10#$stop_stage)); then
    echo "Stage $1: $2" >&2
    "$affectmap_python" "$root/$3" "${@:4}" -- "$exp"
  fi
}
