"""Run commands side by side under one time-out, and leave no process behind."""

from __future__ import annotations

import contextlib
import os
import selectors
import shutil
import signal
import subprocess
import time

from .._errors import AinicError, excerpt

MAX_OUTPUT_BYTES = 4 * 2**20
POLL_SECONDS = 0.05
EXIT_SECONDS = 0.5


class Command:
    def __init__(self, argv: list[str]) -> None:
        self.line = " ".join(argv)
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.problem: str | None = None
        # It came to its own end, so its output is whole, whatever its status.
        self.finished = False
        # lspci lives in an sbin folder on some systems, which the PATH of an SSH session may lack.
        path = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
        try:
            self.process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, "PATH": path},
                start_new_session=True,
            )
        except OSError as error:
            raise AinicError(f"`{self.line}` could not start: {error.strerror}") from error

    def error(self, problem: str) -> AinicError:
        streams = [stream.decode(errors="replace").strip() for stream in (self.stderr, self.stdout)]
        output = ", ".join(excerpt(" ".join(stream[:2000].split())) for stream in streams if stream)
        return AinicError(f"`{self.line}` {problem}. Output: {output or 'none'}")

    def stop(self, problem: str | None = None) -> None:
        """End the whole process group: a leftover child would hold the SSH session open."""
        self.problem = self.problem or problem
        with contextlib.suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.stop()
        for pipe in filter(None, (self.process.stdout, self.process.stderr)):
            pipe.close()
        try:
            self.process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            _survivors.append(self)


# Those that wait for a device outlive SIGKILL. The agent must not start more of them each minute.
_survivors: list[Command] = []


def locate(root: str, name: str, path: str | None = None) -> str | None:
    if path:
        path = os.path.expanduser(os.path.expandvars(path))
        return shutil.which(path) or (path if os.path.exists(path) else None)
    folders = [*os.get_exec_path(), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(root + folder for folder in folders if os.path.isabs(folder)))


def run_together(argvs: list[list[str]], timeout: float) -> list[Command]:
    deadline = time.monotonic() + timeout
    commands: list[Command] = []
    _survivors[:] = [command for command in _survivors if command.process.poll() is None]
    for command in _survivors:
        if command.process.args in argvs:
            raise command.error("still hangs, and cannot be ended")
    try:
        for argv in argvs:
            commands.append(Command(argv))
        _collect_output(commands, deadline)
        for command in commands:
            try:
                status = command.process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                command.stop(f"did not finish in {timeout:g} seconds")
            else:
                command.finished = status >= 0 and not command.problem
                command.stop(f"exited with status {status}" if status else None)
    finally:
        for command in commands:
            command.close()
    return commands


def _collect_output(commands: list[Command], deadline: float) -> None:
    with selectors.DefaultSelector() as selector:
        for command in commands:
            for pipe, output in ((command.process.stdout, command.stdout), (command.process.stderr, command.stderr)):
                if pipe:
                    selector.register(pipe, selectors.EVENT_READ, (command, output))
        while selector.get_map() and time.monotonic() < deadline:
            # Asked before reading, so that no last words are lost. A child may keep the pipes open for ever.
            all_exited = all(command.process.poll() is not None for command in commands)
            ready = selector.select(POLL_SECONDS)
            if all_exited and not ready:
                return
            for key, _events in ready:
                command, output = key.data
                chunk = os.read(key.fd, 2**16)
                output += chunk
                if len(output) > MAX_OUTPUT_BYTES:
                    command.stop(f"printed more than {MAX_OUTPUT_BYTES // 2**20} MiB")
                if not chunk or command.problem:
                    selector.unregister(key.fileobj)
