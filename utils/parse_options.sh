# shellcheck shell=bash
# Source this after setting defaults and $help_message. '--foo-bar VALUE' sets foo_bar, literally.
# The options are those that the help message lists. The arguments after them stay in $@.

usage_error() {
  echo "affectmap: error: $1 See --help." >&2
  exit 2
}

while [[ ${1:-} == -* ]]; do
  option=${1%%=*}
  if [[ $option == --help || $option == -h ]]; then
    echo "${help_message:?}"
    exit 0
  fi
  [[ $option =~ ^[a-z_-]+$ && ${help_message:?} == *$'\n'"  ${option//_/-} "* ]] || usage_error "unknown option '$option'."
  if [[ $1 == *=* ]]; then
    value=${1#*=}
  else
    [[ $# -gt 1 && $2 != --* ]] || usage_error "$option needs a value."
    value=$2
    shift
  fi
  shift
  [[ -n $value ]] || usage_error "$option needs a value."
  option=${option#--}
  printf -v "${option//-/_}" %s "$value"
done
