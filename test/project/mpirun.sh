#!/usr/bin/env bash
# usage: mpirun.sh RANKS PROGRAM [ARGUMENT]...
# Runs a program with Open MPI on this machine alone: ranks talk over shared memory, and their launcher over loopback.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=127.0.0.0/8 OMPI_MCA_mpi_yield_when_idle=1
exec mpirun --oversubscribe --bind-to none --timeout 600 -n "$@"
