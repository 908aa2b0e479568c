"""One real sshd on loopback. Every inventory name leads to it, and no name leads anywhere else."""

import os
import subprocess

from .processes import SERVERS, Server, accepts_connections, free_port

USER = "root" if os.getuid() == 0 else "lab"


class Sshd:
    def __init__(self, folder, env):
        self.folder = folder
        self.env = {"PATH": "/usr/bin:/bin", **env}
        self.port = free_port()
        self.client_config = folder / "ssh_config"
        self.sockets = folder / "sockets"
        self.home = folder / "home"

    def __enter__(self):
        folder = self.folder
        self.sockets.mkdir(parents=True)
        self.home.mkdir()
        for key in ("host_key", "user_key"):
            subprocess.run(
                [SERVERS / "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        (folder / "known_hosts").write_text(f"lab {(folder / 'host_key.pub').read_text()}")
        self.client_config.write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nIdentityFile {folder}/user_key\nIdentitiesOnly yes\n"
            f"HostKeyAlias lab\nUserKnownHostsFile {folder}/known_hosts\n"
        )
        variables = " ".join(f"{name}={value}" for name, value in self.env.items())
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host_key\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/user_key.pub\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"MaxStartups 200\nPerSourcePenalties no\nSubsystem sftp internal-sftp\nSetEnv {variables}\n"
        )
        # sshd gets its own list of users, so that logins land in the lab's HOME and the machine needs no sshd account.
        (folder / "passwd").write_text(
            f"{USER}:*:{os.getuid()}:{os.getgid()}::{self.home}:/bin/sh\nsshd:*:65534:65534::/var/empty:/bin/false\n"
        )
        (folder / "group").write_text(f"{USER}:*:{os.getgid()}:\n")
        if USER == "root":
            os.makedirs("/var/empty", mode=0o755, exist_ok=True)  # As root, sshd insists on this folder.
        users = {
            "LD_PRELOAD": str(SERVERS / "lib/libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group"),
        }
        self.server = Server(folder, "sshd", "-D", "-e", "-f", folder / "sshd_config", env=users)
        self.server.wait_until(lambda: accepts_connections(self.port))
        return self

    def close_connections(self):
        for socket in list(self.sockets.iterdir()):
            command = [SERVERS / "bin/ssh", "-F", self.client_config, "-S", socket, "-O", "exit", "lab"]
            subprocess.run(command, capture_output=True, check=False)

    def __exit__(self, *_error):
        self.close_connections()
        self.server.stop()
