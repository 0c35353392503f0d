# shellcheck shell=bash
# The launcher that runs jobs unless --cmd names another. For example:
#   cmd="slurm --partition short --time 4:00:00"    site settings are in conf/slurm.conf
#   cmd="sge --queue all.q"                         and conf/sge.conf
#   cmd="$KALDI_ROOT/egs/wsj/s5/utils/queue.pl"     or any launcher with Kaldi's calling convention
export cmd=local
