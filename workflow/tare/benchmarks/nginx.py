"""Requests per second that nginx answers."""

from tare.benchmarks.contract import Workload
from tare.benchmarks.servers.web import WebServer, connections

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx(WebServer):
    name = "nginx"
    programs = ("bin/nginx",)
    options = '-p "$PWD" -e stderr -c server.conf'

    def configuration(self, workload: Workload) -> str:
        return f"""\
daemon off;
pid server.pid;
error_log stderr;
worker_processes {workload.threads};
events {{ worker_connections {2 * connections(workload) + 64}; }}
http {{
    access_log off;
    keepalive_requests 1000000000;
    {" ".join(f"{name}_temp_path temporary;" for name in _TEMPORARY)}
    server {{ listen 127.0.0.1:$PORT; root .; }}
}}
"""


BENCHMARK = Nginx()
