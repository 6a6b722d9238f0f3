# Reports what a process really gets, when started exactly as the benchmark is.
#
#   bash tare-witness PREFIX 'VARIABLE...' PROGRAM...
#
# Every line names its rank, because launchers interleave the ranks' output.
set -eu -o pipefail
prefix=$1 variables=$2 program=$3
shift 2
rank=${PMIX_RANK:-${PMI_RANK:-${OMPI_COMM_WORLD_RANK:-${SLURM_PROCID:-0}}}}
say() { printf 'tare-witness\t%s\t%s\t%s\n' "$rank" "$1" "$2"; }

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
say filesystem.payload "$(stat -f -c %T "$program")"
say filesystem.scratch "$(stat -f -c %T .)"
say inode.scratch "$(stat -c %d:%i .)"
say limits "files=$(ulimit -n) stack=$(ulimit -s) locked=$(ulimit -l)"
for name in $variables; do say "variable.$name" "${!name-}"; done

files=("$@")
for program; do
    listing=$("$prefix/lib/tare-loader" --list "$program")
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
for index in "${!files[@]}"; do
    name=${files[index]#"$real_prefix"/}
    sum=${sums[index]#\\}
    say "sha256.$name" "${sum%% *}"
    say "inode.$name" "${inodes[index]}"
done
say complete yes
