"""What the controller holds for a cluster. module_utils/_publish/credentials.py chooses among it."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted

from ..module_utils._errors import AinicError
from ..module_utils._publish.credentials import Kubeconfig, cluster_entry
from ._ansible import Step
from ._records import Cluster
from ._settings import Settings, Variables, plain

CONTROLLER = "localhost"


def cluster_of(settings: Settings, variables: Variables) -> Cluster:
    api_host, kubeconfig = settings["api_host"] or CONTROLLER, settings["kubeconfig"]
    inventory = variables.get("inventory_dir")
    artifacts = f"{variables.get('artifacts_dir') or f'{inventory}/artifacts'}/admin.conf"
    if kubeconfig and api_host == CONTROLLER:
        kubeconfig = _find(kubeconfig, [os.getcwd(), inventory or "", variables.get("playbook_dir") or ""])
    return {
        "kubeconfig": kubeconfig,
        "context": settings["context"],
        "api_host": api_host,
        "artifacts": os.path.realpath(artifacts) if not kubeconfig and os.path.isfile(artifacts) else None,
        "timeout": settings["api_timeout"],
    }


def _find(path: str, folders: list[str]) -> str:
    places = [os.path.realpath(os.path.join(folder, os.path.expanduser(path))) for folder in folders]
    found = sorted(set(filter(os.path.exists, places)))
    if len(found) > 1:
        raise AinicError(f"{path} could mean {' or '.join(found)}. Give the full path")
    return (found or places)[0]


def open_kubeconfig(step: Step, path: str) -> str | Kubeconfig:
    """Return the path or, for a file in a vault, its content, which so never reaches the disk."""
    try:
        if not is_encrypted(Path(path).read_bytes()):
            return path
        return dict(plain(step.loader.load_from_file(path, cache="none")))
    except OSError as error:
        raise AinicError(f"The kubeconfig is unusable: cannot read {path}: {error.strerror}") from None
    except (AnsibleError, TypeError, ValueError):
        # The parser's own message would quote the file.
        raise AinicError(f"The kubeconfig is unusable: {path} cannot be decrypted, or holds no mapping") from None


def cluster_identity(step: Step, cluster: Cluster) -> str:
    """The same for two ways to name one server, so that its Nodes are counted together."""
    entry = {}
    if cluster["kubeconfig"] and cluster["api_host"] == CONTROLLER:
        try:
            entry = cluster_entry(open_kubeconfig(step, cluster["kubeconfig"]), cluster["context"])
        except AinicError:
            pass  # sync_cluster will say so.
    # Hashed, because the address of a proxy may hold a password.
    return hashlib.sha256(json.dumps(entry or {**cluster, "timeout": None}, sort_keys=True).encode()).hexdigest()
