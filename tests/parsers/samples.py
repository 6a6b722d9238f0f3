"""Small outputs in each program's layout. The numbers are made up."""

import json

OSU = """\
# OSU MPI Latency Test v7.5
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
1                       1.25
2                       1.31
4                       1.47
8                      12.58
"""

STREAM = """\
STREAM kernels, Tare's implementation, revision 1
Array size = 4000000 (elements)
Number of Threads counted = 2
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           12800.5     0.005100     0.005000     0.005200
Scale:          12549.0     0.005200     0.005100     0.005300
Add:            13714.3     0.007100     0.007000     0.007200
Triad:          13521.1     0.007200     0.007100     0.007300
Solution Validates
"""

GROMACS = """\
                      :-) GROMACS - gmx mdrun, 2025.1 (-:
GROMACS version:     2025.1
Running on 1 node with total 8 cores, 8 processing units
   nsteps                         = 500
Using 4 MPI threads
Using 2 OpenMP threads per tMPI thread
There are: 2652 Atoms
Started mdrun on rank 0 Mon Jan  5 10:00:00 2026
 Average load imbalance: 0.0%.
 Part of the total run time spent waiting due to load imbalance: 1.5%.
               Core t (s)   Wall t (s)        (%)
       Time:       16.008        2.001      800.0
                 (ns/day)    (hour/ns)
Performance:       43.265        0.555
Finished mdrun on rank 0 Mon Jan  5 10:00:02 2026
"""

IOR = """\
IOR-4.0.0: MPI Coordinated Test of Parallel I/O
Command line        : ior -w -r -C -e -o /scratch/file -t 1m -b 8m
TestID              : 0
Options:
api                 : POSIX
ordering inter file : constant task offset
nodes               : 2
tasks               : 4
repetitions         : 1
xfersize            : 1 MiB
blocksize           : 8 MiB
aggregate filesize  : 32 MiB
access bw(MiB/s) IOPS  Latency(s) block(KiB) xfer(KiB) open(s)  wr/rd(s) close(s) total(s) iter
write  160.00   168.42 0.023750   8192       1024.00   0.004000 0.190000 0.006000 0.200000 0
read   320.00   336.84 0.011875   8192       1024.00   0.000000 0.095000 0.005000 0.100000 0
Summary of all tests:
Operation Max(MiB) Min(MiB) Mean(MiB) StdDev Mean(OPs) StdDev Mean(s) Test# API RefNum
write     160.00   160.00   160.00    0.00   160.00    7.00   0.20000 0     POSIX 0
read      320.00   320.00   320.00    0.00   320.00    7.00   0.10000 0     POSIX 0
Finished            : Mon Jan  5 10:00:01 2026
"""

MDTEST = """\
mdtest-4.0.0 was launched with 4 total task(s) on 2 node(s)
Command line used: mdtest '-d' '/scratch/md' '-n' '50' '-F' '-i' '2'
4 tasks, 200 files
SUMMARY rate: (of 2 iterations)
   Operation                     Max            Min           Mean        Std Dev
   File creation                 410.000        390.000        400.000         14.142
   File read                       0.000          0.000          0.000          0.000
   Tree removal                   12.000         10.000         11.000          1.414
-- finished at 01/05/2026 10:00:03 --
"""

SYSBENCH_START = """\
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)
Running the test with following options:
Number of threads: 2
Prime numbers limit: 5000
"""
SYSBENCH_REPORT = """\
CPU speed:
    events per second:  812.44
General statistics:
    total time:                          2.0004s
    total number of events:              1625
Latency (ms):
         min:                                    2.31
         avg:                                    2.46
         95th percentile:                        2.71
Threads fairness:
    execution time (avg/stddev):   1.9991/0.00
"""
SYSBENCH = SYSBENCH_START + SYSBENCH_REPORT

HPCC = """\
This is the DARPA/DOE HPC Challenge Benchmark version 1.5.0 October 2012
Begin of Summary section.
Success=1
CommWorldProcs=1
HPL_Tflops=0.0215
HPL_N=1000
StarDGEMM_Gflops=24.5
SingleSTREAM_Triad=11.25
AvgPingPongLatency_usec=-1
End of Summary section.
"""

IOZONE = """\
\tIozone: Performance Test of File I/O
\t        Version $Revision: 3.489 $
\tCommand line used: iozone -a -s 1m -i 0 -i 2 -f /scratch/file
\tOutput is in kBytes/sec
                                                    random  random
              kB  reclen   write rewrite    read  reread    read   write
            1024       4  510001  620002                  730003  840004
            1024       8  550005  660006                  770007  880008
iozone test complete.
"""

MPIBENCH = """\
START mpiBench v1.5
0 : node-a
1 : node-b
Bcast Bytes: 8 Iters: 100 Avg: 2.5000 Min: 2.2500 Max: 2.7500 Comm: MPI_COMM_WORLD Ranks: 2
Bcast Bytes: 8 Iters: 100 Avg: 1.5000 Min: 1.2500 Max: 1.7500 Comm: CartDim-1of2 Ranks: 1
END mpiBench
"""

LSDYNA = """\
     |  LS-DYNA, A Program for Nonlinear Dynamic         |
     |  Version : mpp s R12                              |
 Input file: /data/crash/car.k
 T i m i n g   i n f o r m a t i o n
  T o t a l s            4.1000E+01  100.00     4.2250E+01  100.00
 Problem time       =    1.0001E-01
 Total CPU time     =        41 seconds (   0 hours  0 minutes 41 seconds)
 Elapsed time      42 seconds for    7300 cycles using    16 MPP procs
 N o r m a l    t e r m i n a t i o n
"""

LAMMPS = """\
LAMMPS (29 Aug 2024 - Update 1)
  using 2 OpenMP thread(s) per MPI task
units lj
  1 by 2 by 2 MPI processor grid
pair_style lj/cut 2.5
  master list distance cutoff = 2.8
  (1) pair lj/cut/omp, perpetual
Per MPI rank memory allocation (min/avg/max) = 3.1 | 3.1 | 3.1 Mbytes
   Step          Temp          E_pair         TotEng         Press
         0   1.5           -6.7733681     -4.5239306     -4.9692
       200   0.81          -5.7421125     -4.5274163      0.3121
Loop time of 0.5 on 8 procs for 200 steps with 4000 atoms

Performance: 172800.000 tau/day, 400.000 timesteps/s, 1.600 Matom-step/s
197.5% CPU use with 4 MPI tasks x 2 OpenMP threads

MPI task timing breakdown:
Section |  min time  |  avg time  |  max time  |%varavg| %total
Pair    | 0.39       | 0.4        | 0.41       |   1.2 | 80.00
Other   |            | 0.1        |            |       | 20.00
Total wall time: 0:00:01
"""


def fio_report(name="w", error=0, files=50, **options):
    idle = {"io_bytes": 0, "bw": 0, "iops": 0.0}
    write = {
        "io_bytes": 204800,
        "bw": 2000,
        "iops": 500.25,
        "total_ios": 50,
        "lat_ns": {"mean": 1950.5},
        "clat_ns": {"mean": 1800.5, "N": files},
    }
    job = {
        "jobname": name,
        "error": error,
        "job options": {"name": name, "rw": "write", **options},
        "read": idle,
        "write": write,
        "sync": {"lat_ns": {"mean": 7100.75}},
    }
    return json.dumps({"fio version": "fio-3.41", "jobs": [job]}, indent=2) + "\n"


HPL = """\
HPLinpack 2.3  --  High-Performance Linpack benchmark  --   December 2, 2018
T/V                N    NB     P     Q               Time                 Gflops
--------------------------------------------------------------------------------
WR00L2L4       10000   128     1     4              20.00             3.3341e+01
HPL_pdgesv() start time Mon Jan  5 10:00:00 2026
HPL_pdgesv() end time   Mon Jan  5 10:00:20 2026
||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   1.50000000e-03 ...... PASSED
"""

FIO_TEXT = """\
w: (g=0): rw=write, bs=(R) 4096B-4096B, (W) 4096B-4096B, (T) 4096B-4096B, ioengine=psync, iodepth=1
fio-3.33
Starting 1 process
w: (groupid=0, jobs=1): err= 0: pid=7: Mon Jan  5 10:00:10 2026
  write: IOPS=12.8k, BW=50.0MiB/s (52.4MB/s)(500MiB/10000msec); 0 zone resets
    clat (usec): min=20, max=900, avg=77.10, stdev=9.00
     lat (usec): min=21, max=901, avg=77.50, stdev=9.10
    clat percentiles (usec):
     | 99.00th=[  131], 99.50th=[  150]
   bw (  KiB/s): min=50000, max=52000, per=100.00%, avg=51200.00, stdev=90.00, samples=19
Run status group 0 (all jobs):
"""

SYSBENCH_0_4 = """\
sysbench 0.4.12:  multi-threaded system evaluation benchmark
Running the test with following options:
Number of threads: 1
Doing CPU performance benchmark
Time limit exceeded, exiting...
    total time:                          10.0000s
    total number of events:              5000
         avg:                                  2.00ms
    execution time (avg/stddev):   9.9900/0.00
"""

SAMPLES = {
    "fio": fio_report(),
    "gromacs": GROMACS,
    "hpcc": HPCC,
    "hpl": HPL,
    "ior": IOR,
    "iozone": IOZONE,
    "lammps": LAMMPS,
    "lsdyna": LSDYNA,
    "mdtest": MDTEST,
    "mpibench": MPIBENCH,
    "osu": OSU,
    "stream": STREAM,
    "sysbench": SYSBENCH,
}
