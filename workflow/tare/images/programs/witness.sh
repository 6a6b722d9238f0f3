# Reports what a process really gets, when started exactly as the benchmark is.
#
#   bash tare-witness PREFIX 'VARIABLE...' PROGRAM...
#
# Every line names its rank, because launchers interleave the ranks' output.
set -eu -o pipefail
prefix=$1 variables=$2
shift 2
rank=${TARE_RANK:-${SLURM_PROCID:-0}}
say() { printf 'tare-witness\t%s\t%s\t%s\n' "$rank" "$1" "$2"; }
# Natively, an image that runs as it is lies unpacked behind this link. In a container it is /.
tree=$(cd -P "$prefix/root" 2>/dev/null && pwd) || :
tree=${tree%/}

for name in $variables; do
    value=${!name-}
    say "variable.$name" "${value//"$prefix/root"/}"
done
programs=()
for name; do
    # An input of the case, which is the same file on both sides, counts by its interpreter.
    [[ $name != ./* ]] || name=$prefix/bin/bash
    programs+=("$(type -P "$name")") || { echo "tare-witness: $name is not on PATH" >&2 && exit 127; }
done
programs=("${programs[@]/#"$prefix/root"/"$tree"}")
# Our own tools must come first from here on, and run without the benchmark's libraries.
PATH=$prefix/bin preloaded=${LD_PRELOAD-}
unset LD_PRELOAD

say host "${HOSTNAME%%.*}"
say uid "$UID"
say boot "$(</proc/sys/kernel/random/boot_id)"
while read -r link; do say "namespace.${link%%:*}" "$link"; done < <(
    readlink /proc/self/ns/{cgroup,ipc,mnt,net,pid,user,uts}
)
while read -r inside outside count; do say uid_map "$inside $outside $count"; done </proc/self/uid_map
while read -r line; do say cgroup "$line"; done </proc/self/cgroup
while IFS=$':\t' read -r key value; do
    case $key in
    Seccomp* | Speculation* | Cpus_allowed_list | Mems_allowed_list | CapEff | NoNewPrivs)
        say "status.$key" "$value"
        ;;
    esac
done </proc/self/status
while read -r _ mount_point kind _; do
    [[ $mount_point != / ]] || root_mount=$kind
done </proc/self/mounts
say mount.root "${root_mount:-unknown}"
say filesystem.payload "$(stat -f -c %T "${programs[0]}")"
say filesystem.scratch "$(stat -f -c %T .)"
say inode.scratch "$(stat -c %d:%i .)"
say limits "files=$(ulimit -n) stack=$(ulimit -s) locked=$(ulimit -l)"
[[ ! -d /dev/shm ]] || say inode.shm "$(stat -c %d:%i /dev/shm)"
if [[ ${TARE_GPU-} ]]; then
    while IFS=$'\t' read -r key value; do say "$key" "$value"; done < <(tare-gpus "$TARE_GPU")
fi

# Prints nothing for a script or a static program.
loader_of() {
    local text
    [[ $(head -c 4 "$1" | tr -d '\0') == ?ELF ]] || return 0
    [[ $1 != "$prefix"/* ]] || { echo "$prefix/lib/tare-loader" && return; }
    while IFS= read -r -d '' text; do
        [[ ! $text =~ (/[[:print:]]*/ld[-_.[:alnum:]]*\.so[.0-9]*)$ ]] || echo "${BASH_REMATCH[1]}"
    done < <(head -c 4096 "$1")
}

files=("${programs[@]}")
for program in "${programs[@]}"; do
    loader=$(loader_of "$program")
    [[ $loader ]] || continue
    [[ $program == "$prefix"/* ]] || program=$(realpath "$program")
    search=()
    if [[ $tree && $program == "$tree"/* ]]; then
        loader=$tree$loader search=(--library-path "$(<"$prefix/root-libraries")")
    fi
    listing=$(LD_PRELOAD=$preloaded "$loader" "${search[@]}" --list "$program")
    while read -r line; do
        line=${line#*=> }
        [[ $line != /* ]] || files+=("${line% (0x*}")
    done <<<"$listing"
done
# On the host the prefix is a link, and the loader may print either name.
real_prefix=$(realpath "$prefix")
mapfile -t files < <(realpath "${files[@]}" | sort -u)
mapfile -t inodes < <(stat -c %d:%i "${files[@]}")
mapfile -t sums < <(sha256sum "${files[@]}")
program=$(realpath "${programs[0]}")
program=${program#"$real_prefix"/}
say program "${program#"$tree"}"
for index in "${!files[@]}"; do
    name=${files[index]#"$real_prefix"/}
    name=${name#"$tree"}
    sum=${sums[index]#\\}
    say "sha256.$name" "${sum%% *}"
    say "inode.$name" "${inodes[index]}"
done
say complete yes
