"""A private network with an address and a name for each service, and no way out."""

import re
import subprocess
from collections.abc import Iterable
from contextlib import ExitStack
from ipaddress import ip_address
from pathlib import Path
from typing import Self

SUBNET = "10.77.0"
GATEWAY = f"{SUBNET}.1"
OUTWARD = f"ip and (tcp or udp) and (dst host {GATEWAY} or not dst net {SUBNET}.0/24)"
WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]  # Nothing outlives us, even if we are killed.


class Network(ExitStack):
    def __init__(self, hosts: Iterable[str], folder: Path) -> None:
        super().__init__()
        self._addresses = {host: f"{SUBNET}.{number}" for number, host in enumerate(hosts, 2)}
        self._folder = folder
        self._namespaces: dict[str, int] = {}
        self.files = {"/etc/hosts": folder / "hosts", "/etc/resolv.conf": folder / "resolv.conf"}
        names = {"localhost": "127.0.0.1", **self._addresses}
        self.files["/etc/hosts"].write_text("".join(f"{ip} {name}\n" for name, ip in names.items()))
        self.files["/etc/resolv.conf"].write_text(f"nameserver {GATEWAY}\n")

    def __enter__(self) -> Self:
        self._add_namespace("switch")
        self._ip("switch", "link add switch type bridge", "link set switch up")
        self._ip("switch", f"address add {GATEWAY}/24 dev switch")
        inside = self.inside("switch")
        self._keep("packets", *inside, "tcpdump", "-Z", "root", "-lni", "switch", OUTWARD)
        names = ["--no-hosts", f"--addn-hosts={self.files['/etc/hosts']}", "--local=/#/"]
        self._keep(
            "names", *inside, "dnsmasq", "--no-daemon", "--conf-file=", "--no-resolv", *names
        )
        for host in self._addresses:
            self._add_host(host)
        return self

    def escapes(self) -> list[str]:
        """List the packets that were meant for the outside, and look-ups of names there."""
        reverse = [ip_address(address).reverse_pointer for address in self._addresses.values()]
        own_name = re.compile(rf"\? ({'|'.join([*self._addresses, *reverse])})\. ")
        lines = (self._folder / "packets.log").read_text().splitlines()
        return [line for line in lines if " IP " in line and not own_name.search(line)]

    def inside(self, host: str) -> list[str]:
        """Give the words to put before a command, for it to run on `host`'s interface."""
        return ["nsenter", f"--net=/proc/{self._namespaces[host]}/ns/net"]

    def publish(self, host: str, port: dict[str, str]) -> None:
        listen = f"TCP-LISTEN:{port['published']},bind={port['host_ip']},reuseaddr,fork"
        connect = rf"socat - TCP\:{self._addresses[host]}\:{port['target']}"
        self._keep("ports", "socat", listen, f"EXEC:{' '.join(self.inside(host))} {connect},nofork")

    def _add_host(self, host: str) -> None:
        namespace = self._add_namespace(host)
        cable = f"cable{namespace}"
        self._ip("switch", f"link add {cable} type veth peer name eth0 netns {namespace}")
        self._ip("switch", f"link set {cable} master switch up")
        self._ip(host, "link set lo up", "link set eth0 up")
        self._ip(host, f"address add {self._addresses[host]}/24 dev eth0")
        self._ip(host, f"route add default via {GATEWAY}")

    def _add_namespace(self, host: str) -> int:
        hold = ["unshare", "--net", "sh", "-c", "echo; read -r line"]  # Until our pipe closes.
        holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enter_context(holder)
        assert holder.stdout
        holder.stdout.readline()
        self._namespaces[host] = holder.pid
        return holder.pid

    def _ip(self, host: str, *commands: str) -> None:
        batch = [*self.inside(host), "ip", "-batch", "-"]
        subprocess.run(batch, input="\n".join(commands), text=True, check=True)

    def _keep(self, log: str, *command: str) -> None:
        with (self._folder / f"{log}.log").open("a") as file:
            process = subprocess.Popen([*WITH_PARENT, *command], stdout=file, stderr=file)
        self.enter_context(process)
        self.callback(process.kill)
