# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by run.sh: checks its options, takes the experiment's lock, and defines what a list of stages uses.

planned=$("$affectmap_python" "$root/utils/plan_experiment.py" \
  "recipe=$recipe" "stage=$stage" "stop_stage=$stop_stage" "work=$work" "name=$name" "corpora=$corpora" \
  "train=$train" "test=$test" "extractor=$extractor" "embeddings=$embeddings" "engine=$engine" \
  "regressor=$regressor" "seed=$seed" "config=$config" "nj=$nj" "cmd=$cmd")
eval "$planned" # sets exp, work, extractor, embeddings, engine, nj, own_stages and record

# The lock belongs to this descriptor, so the system frees it when the run ends, however it ends.
exec 9>>"$exp/.affectmap/run.lock"
export AFFECTMAP_EXPERIMENT=$exp AFFECTMAP_PYTHON=$affectmap_python
stage=$(printf %s "$record" | "$affectmap_python" "$root/utils/begin_experiment.py" 9 $$)

job_options=(--nj "$nj" --cmd "$cmd" --work "$work" --log-dir "$exp/log")
last_stage=0

# stage NUMBER TITLE [cached] COMMAND...
# Runs the command if --stage and --stop-stage allow. A script's path is relative to run.sh.
# A 'cached' command is one of affectmap's. It also runs before --stage, but there may use stored results only:
# so an edit upstream is either taken up, or the run stops and names the stage to go back to.
stage() {
  local number=$1 title=$2 earlier=''
  shift 2
  last_stage=$number
  if ((number < stage)); then
    [[ $1 == cached ]] || return 0
    earlier=$number
  elif ((number <= 10#$stop_stage)); then
    echo "Stage $number: $title" >&2
  else
    return 0
  fi
  [[ $1 != cached ]] || shift
  [[ ! -f $root/$1 ]] || set -- "$root/$1" "${@:2}"
  case $1 in
    *.py) set -- "$affectmap_python" "$@" ;;
    *.sh) set -- bash "$@" ;;
  esac
  AFFECTMAP_EARLIER_STAGE=$earlier "$@"
}

# Reads $exp/data.tsv, in which the data stage names the data directory of each corpus.
list_data() {
  local corpus folder
  data=() data_and_xvectors=()
  while IFS=$'\t' read -r corpus folder; do
    data+=("$folder")
    data_and_xvectors+=("$folder" "$exp/xvectors/$corpus")
  done <"$exp/data.tsv"
}

finish() {
  ((stage <= last_stage)) && exit
  echo "affectmap: error: --stage takes a whole number from 0 to $last_stage, not '$stage'." >&2
  exit 1
}
