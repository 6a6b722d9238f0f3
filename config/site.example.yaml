# Copy to config/site.yaml, which git ignores, and keep what you need. config/README.md explains
# each key.
account: physics
partition: compute
# qos: normal
# constraint: icelake
# reservation: maintenance
# exclude: ["node[017-018]"]
# smt: false
walltime: 24h

# Queue rules. `tare doctor slurm` says which of them you need.
# job_length: 2h
# max_queued: 20
# sbatch_flags: [--comment=tare]
# request_memory: false
# gres: "gpu:a100:1"
# job_length: 30min
# max_queued: 10
# request_memory: false
# gres: gpu:1
# sbatch_flags: --licenses=scratch

# Modules that provide the runtimes.
modules: [apptainer, charliecloud]

# Node-local space for images, and for scratch files by default.
stage: /var/tmp
# On diskless nodes, keep the images out of memory.
# image_store: /lustre/scratch/$USER

storages:
  shared: /lustre/scratch/$USER
  nvme: { path: /local, shared: false, capacity: 800G }

# runtime_flags:
#   podman-crun: --security-opt seccomp=unconfined

# devices: [/dev/infiniband]
# binds: [/etc/libibverbs.d]
# mpi:
#   variables: { UCX_NET_DEVICES: "mlx5_0:1" }

# programs:
#   ior: { module: ior/4.0.0, version: 4.0.0 }
#   mdtest: { module: ior/4.0.0, version: 4.0.0 }
