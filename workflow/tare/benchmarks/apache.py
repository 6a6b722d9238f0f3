"""Requests per second that the Apache HTTP Server answers, with its event module."""

import math

from tare.benchmarks.contract import Workload
from tare.benchmarks.servers.web import WebServer, connections

_LEAST_WORKERS = 25


class Apache(WebServer):
    name = "apache"
    programs = ("bin/apache2", "lib/apache2/mod_mpm_event.so", "lib/apache2/mod_authz_core.so")
    options = '-d "$PWD" -f server.conf -D FOREGROUND'

    def configuration(self, workload: Workload) -> str:
        # A fixed pool with room to spare: a process whose workers are all busy drops connections.
        processes = workload.threads
        workers = _LEAST_WORKERS + math.ceil(connections(workload) / processes)
        return f"""\
LoadModule mpm_event_module "$prefix/lib/apache2/mod_mpm_event.so"
LoadModule authz_core_module "$prefix/lib/apache2/mod_authz_core.so"
ServerName 127.0.0.1
Listen 127.0.0.1:$PORT
ListenBacklog 4096
DocumentRoot .
DefaultRuntimeDir .
PidFile server.pid
ErrorLog server.log
MaxKeepAliveRequests 0
KeepAliveTimeout 60
ServerLimit {processes}
StartServers {processes}
ThreadLimit {workers}
ThreadsPerChild {workers}
MaxRequestWorkers {processes * workers}
MinSpareThreads 1
MaxSpareThreads {2 * processes * workers}
"""


BENCHMARK = Apache()
