# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by each script in steps/, after its own defaults and $help_message. Parses the options, and defines run_step.

nj='' work='' log_dir=''
help_message+="
  --nj N            jobs at once (default: the number of cores)
  --cmd LAUNCHER    local, slurm, sge, or your own run.pl (default: see cmd.sh)
  --work DIR        keeps the results in DIR/store, where experiments share them (default: the folder written to)
  --log-dir DIR     gets a link to each job's log (default: log/ in the folder written to)"

. "$root/cmd.sh"
. "$root/utils/parse_options.sh"
for argument in "$@"; do
  [[ $argument != --* ]] || usage_error "options, such as $argument, come before the other arguments."
done

usage() {
  echo "$help_message" >&2
  exit 2
}

# run_step NAME ARGUMENT...: see src/affectmap/cli/steps.py
run_step() {
  local python=${AFFECTMAP_PYTHON:-python3} # in an installed package, the one on PATH
  if [[ -z ${AFFECTMAP_PYTHON:-} && -f $root/requirements.txt ]]; then
    "$root/utils/setup.sh"
    python=$root/.venv/bin/python
  fi
  PYTHONUTF8=1 exec "$python" -P -m affectmap.cli.steps "$1" \
    --nj "$nj" --cmd "$cmd" --work "$work" --log-dir "$log_dir" "${@:2}"
}
