"""A private network with an address for each service, and no way out."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

SUBNET = "10.77.0"
GATEWAY = f"{SUBNET}.1"
WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]  # Nothing outlives us, even if we are killed.


class Network(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.files = {"/etc/hosts": folder / "hosts", "/etc/resolv.conf": folder / "resolv.conf"}
        self.files["/etc/hosts"].write_text("127.0.0.1 localhost\n")
        self.files["/etc/resolv.conf"].write_text(f"nameserver {GATEWAY}\n")
        self._escapes = folder / "escapes.log"
        self._namespaces: dict[str, int] = {}

    def __enter__(self) -> "Network":
        self._add_namespace("switch")
        self._ip("switch", "link add switch type bridge", "link set switch up")
        self._ip("switch", f"address add {GATEWAY}/24 dev switch")
        outward = f"(tcp or udp) and (dst host {GATEWAY} or not dst net {SUBNET}.0/24) and ip"
        watch = ["tcpdump", "-Z", "root", "-l", "-n", "-i", "switch", outward]
        self._keep([*self.inside("switch"), *watch], self._escapes)
        return self

    def escapes(self) -> list[str]:
        """List the packets that were meant for the outside, name look-ups included."""
        return [line for line in self._escapes.read_text().splitlines() if " IP " in line]

    def inside(self, host: str) -> list[str]:
        """Give the words to put before a command, for it to run on `host`'s interface."""
        return ["nsenter", f"--net=/proc/{self._namespaces[host]}/ns/net"]

    def add_host(self, host: str) -> None:
        namespace, number = self._add_namespace(host), len(self._namespaces)
        address, cable = f"{SUBNET}.{number}", f"cable{number}"
        self._ip("switch", f"link add {cable} type veth peer name eth0 netns {namespace}")
        self._ip("switch", f"link set {cable} master switch up")
        self._ip(host, "link set lo up", "link set eth0 up", f"address add {address}/24 dev eth0")
        self._ip(host, f"route add default via {GATEWAY}")
        with self.files["/etc/hosts"].open("a") as hosts:
            hosts.write(f"{address} {host}\n")

    def publish(self, host: str, port: dict[str, str]) -> None:
        address = f"{SUBNET}.{list(self._namespaces).index(host) + 1}"
        listen = f"TCP-LISTEN:{port['published']},bind={port['host_ip']},reuseaddr,fork"
        connect = " ".join([*self.inside(host), rf"socat - TCP\:{address}\:{port['target']}"])
        self._keep(
            ["socat", listen, f"EXEC:{connect},nofork"], self._escapes.with_name("ports.log")
        )

    def _add_namespace(self, host: str) -> int:
        hold = ["unshare", "--net", "sh", "-c", "echo; read -r line"]
        holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enter_context(holder)
        assert holder.stdout
        holder.stdout.readline()
        self._namespaces[host] = holder.pid
        return holder.pid

    def _ip(self, host: str, *commands: str) -> None:
        batch = [*self.inside(host), "ip", "-batch", "-"]
        subprocess.run(batch, input="\n".join(commands), text=True, check=True)

    def _keep(self, command: list[str], log: Path) -> None:
        with log.open("a") as file:
            process = subprocess.Popen([*WITH_PARENT, *command], stdout=file, stderr=file)
        self.enter_context(process)
        self.callback(process.kill)
