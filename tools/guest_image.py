"""Build the Debian guest of `make test-machine`, and the QEMU that runs it. It needs root, on an x86-64 Debian."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from tools.debian_packages import unpack_packages

CHECKOUT = Path(__file__).resolve().parent.parent
SERVERS = CHECKOUT / ".lab/servers/bin"
GUEST = CHECKOUT / "tests/lab/guest"

SUITE = "bookworm"
# The workshop is a second Debian tree. Its compiler is the one that built the guest's kernel.
WORKSHOP_PACKAGES = ["qemu-system-x86", "socat", "e2fsprogs", "make", "linux-headers-amd64"]
WORKSHOP_PROGRAMS = ["usr/bin/qemu-system-x86_64", "usr/bin/socat", "sbin/mke2fs"]
GUEST_PACKAGES = [
    *("linux-image-amd64", "zstd", "systemd", "systemd-sysv", "udev", "dbus", "kmod", "procps"),
    *("openssh-server", "sudo", "python3", "containerd", "apparmor"),
    *("iproute2", "rdma-core", "pciutils", "lldpd"),
]
ENABLED_UNITS = ["kubelet", "systemd-networkd"]
# None of these bears on the tests, and each slows the boot.
MASKED_UNITS = [
    *("apt-daily.timer", "apt-daily-upgrade.timer", "e2scrub_reap.service", "getty.target"),
    *("apparmor.service", "modprobe@.service", "rdma-load-modules@.service", "systemd-binfmt.service"),
    *("dev-hugepages.mount", "dev-mqueue.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount"),
]
# With only what mounts the disk. It must be there before the kernel is installed.
SMALL_INITRD = (
    'mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"'
    ' && echo MODULES=list > "$1/etc/initramfs-tools/conf.d/lab"'
    ' && printf "%s\\n" virtio_pci virtio_blk ext4 > "$1/usr/share/initramfs-tools/modules.d/lab"'
)


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL)


def bootstrap(tools: Path, folder: Path, packages: list[str], *more_options: str) -> None:
    left_out = [f"--dpkgopt=path-exclude=/usr/share/{name}/*" for name in ("doc", "man", "locale")]
    options = ["--quiet", "--variant=minbase", *left_out, f"--include={','.join(packages)}", *more_options]
    run("env", f"PATH={tools}:{os.environ['PATH']}", "mmdebstrap", *options, SUITE, folder)


def write_launcher(prefix: Path, workshop: Path, program: str) -> None:
    """It runs a program of the workshop with the workshop's libraries."""
    libraries = workshop / "usr/lib/x86_64-linux-gnu"
    words = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, workshop / program]
    modules = shlex.quote(str(libraries / "qemu"))
    launcher = prefix / "bin" / Path(program).name
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nQEMU_MODULE_DIR={modules} exec {shlex.join(map(str, words))} "$@"\n')
    launcher.chmod(0o755)


def build_rdma_module(workshop: Path, root: Path) -> None:
    (modules,) = (root / "lib/modules").iterdir()
    shutil.copytree(GUEST / "rdma", workshop / "rdma")
    run("chroot", workshop, "make", "-s", "-C", f"/usr/src/linux-headers-{modules.name}", "M=/rdma", "modules")
    shutil.copy(workshop / "rdma/lab_rdma.ko", modules)
    run("chroot", root, "depmod", modules.name)


def configure(root: Path, key: Path) -> None:
    shutil.copytree(GUEST / "etc", root / "etc", dirs_exist_ok=True, copy_function=shutil.copyfile)
    # mmdebstrap copies this machine's.
    (root / "etc/resolv.conf").write_text("")
    shutil.copy(SERVERS / "kubelet", root / "usr/bin")
    run(SERVERS / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    run("chroot", root, "useradd", "--create-home", "ops")
    for home in ("root", "home/ops"):
        run("install", "-D", "-m644", f"{key}.pub", root / home / ".ssh/authorized_keys")
    run("chroot", root, "systemctl", "--quiet", "enable", *ENABLED_UNITS)
    run("chroot", root, "systemctl", "--quiet", "mask", *MASKED_UNITS)


def build(prefix: Path) -> None:
    workshop = prefix / "workshop"
    prefix.mkdir()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        root = folder / "root"
        unpack_packages(folder, ["mmdebstrap"])
        bootstrap(folder / "usr/bin", workshop, WORKSHOP_PACKAGES)
        bootstrap(folder / "usr/bin", root, GUEST_PACKAGES, f"--essential-hook={SMALL_INITRD}")
        for program in WORKSHOP_PROGRAMS:
            write_launcher(prefix, workshop, program)
        build_rdma_module(workshop, root)
        configure(root, prefix / "key")
        shutil.copy(root / "vmlinuz", prefix)
        shutil.copy(root / "initrd.img", prefix)
        shutil.copy(root / "etc/ssh/ssh_host_ed25519_key.pub", prefix / "host_key.pub")
        run(prefix / "bin/mke2fs", "-q", "-t", "ext4", "-d", root, prefix / "root.img", "3G")
