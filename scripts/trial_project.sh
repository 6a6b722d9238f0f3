# Sourced by the scripts that run a checkout's workflow in a project of their own. Needs root.
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
support=$checkout/tests/support
export PATH=$checkout/.venv/bin:$PATH

# enter_project CHECKOUT FOLDER. Records are not kept, or a second run would measure nothing.
enter_project() {
  rm -rf "$2/results"
  mkdir -p "$2/config"
  for name in Snakefile workflow profiles slurm envs environment.yaml config/config.yaml; do
    ln -sfn "$1/$name" "$2/$name"
  done
  cd "$2"
  export PYTHONPATH=$1/workflow
}

start_cluster() {
  state=$(mktemp -d /tmp/tare-cluster-XXXXXX)
  trap 'bash "$support/cluster.sh" down "$state"; rm -rf "$state"' EXIT
  bash "$support/cluster.sh" up "$state"
}

on_login() { bash "$support/cluster.sh" exec "$state" ctl "$@"; }
