"""A real etcd and kube-apiserver on loopback, with an audit log."""

import base64
import contextlib
import json
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor

import urllib3
import yaml

from . import certificates
from .processes import SERVERS, Server, accepts_connections, free_port, wait_for

NODES = "/api/v1/nodes"
EVENTS = "/api/v1/namespaces/default/events"
# The log holds only what the product asks. The lab's own calls come from the user "lab".
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": ["lab", "system:apiserver"]}, {"level": "Metadata"}],
}
# Brings a Node to about 10 kB, as its list of images does in real clusters.
IMAGES = [
    {"names": [f"registry.example/team/image-{n}@sha256:{n:064}", f"registry.example/team/image-{n}:v1"]}
    for n in range(55)
]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"https://localhost:{self.port}"
        self.token, self.second_token, self.lab_token = (secrets.token_hex(16) for _user in range(3))
        self.etcd = self.apiserver = None
        self._requests_seen = 0

    def __enter__(self):
        folder = self.folder
        folder.mkdir(parents=True)
        authority = self.authority = certificates.issue(folder, "ca")
        # 127.0.0.1 is left out, so that a rewritten address works only if it is verified as "kubernetes".
        certificates.issue(folder, "server", authority, dns_names=["kubernetes", "localhost"])
        certificates.issue(folder, "admin", authority, group="system:masters")
        (folder / "tokens.csv").write_text(
            f"{self.lab_token},lab,1,system:masters\n{self.token},admin,2,system:masters\n"
            f"{self.second_token},second,3,system:masters\n"
        )
        (folder / "audit.yml").write_text(json.dumps(AUDIT_POLICY))
        self.kubeconfig = self.write_kubeconfig(folder / "admin.conf")
        self.lab_kubeconfig = self.write_kubeconfig(folder / "lab.conf", token=self.lab_token)
        self.http = urllib3.PoolManager(ca_certs=folder / "ca.crt", maxsize=8, retries=False, timeout=120)

        self.etcd_port, peer_url = free_port(), f"http://127.0.0.1:{free_port()}"
        self.etcd = Server(
            folder,
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls=http://127.0.0.1:{self.etcd_port}",
            f"--advertise-client-urls=http://127.0.0.1:{self.etcd_port}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        )
        try:
            self.etcd.wait_until(lambda: accepts_connections(self.etcd_port))
            self.start_apiserver()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        for server in filter(None, (self.apiserver, self.etcd)):
            server.stop()

    def start_apiserver(self):
        folder = self.folder
        self.apiserver = Server(
            folder,
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self.etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=192.0.2.0/24",
            f"--tls-cert-file={folder}/server.crt",
            f"--tls-private-key-file={folder}/server.key",
            f"--client-ca-file={folder}/ca.crt",
            f"--token-auth-file={folder}/tokens.csv",
            "--authorization-mode=Node,RBAC",
            "--enable-admission-plugins=NodeRestriction",
            "--service-account-issuer=https://kubernetes",
            f"--service-account-key-file={folder}/server.key",
            f"--service-account-signing-key-file={folder}/server.key",
            # No controller runs here to make default accounts, or to lift the taint of a new Node.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            f"--audit-policy-file={folder}/audit.yml",
            f"--audit-log-path={folder}/audit.log",
            "--audit-log-maxsize=2000",
        )
        self.apiserver.wait_until(lambda: accepts_connections(self.port) and self.send("GET", "/readyz").status == 200)

    def write_kubeconfig(self, path, token=None, server=None, context="lab"):
        def encoded(name):
            return base64.b64encode((self.folder / name).read_bytes()).decode()

        certificate = {"client-certificate-data": encoded("admin.crt"), "client-key-data": encoded("admin.key")}
        cluster = {"server": server or self.url, "certificate-authority-data": encoded("ca.crt")}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": context, "cluster": cluster}],
            "users": [{"name": context, "user": {"token": token} if token else certificate}],
            "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
            "current-context": context,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(kubeconfig))
        return path

    def send(self, method, path, body=None, token=None):
        headers = {
            "Authorization": f"Bearer {token or self.lab_token}",
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        return self.http.request(method, self.url + path, body=body and json.dumps(body), headers=headers)

    def call(self, method, path, body=None):
        reply = self.send(method, path, body)
        assert reply.status < 300, reply.data
        return json.loads(reply.data)

    def kubectl(self, *arguments, manifest=None):
        command = [SERVERS / "bin/kubectl", f"--kubeconfig={self.lab_kubeconfig}", *map(str, arguments)]
        stdin = manifest and json.dumps(manifest)
        done = subprocess.run(
            command, input=stdin, env={"HOME": self.folder}, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def add_node(self, name, node_info=None, labels=None):
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})}
        room = {"cpu": "64", "memory": "64Gi", "pods": "110"}
        status = {"nodeInfo": node_info or {}, "images": IMAGES, "capacity": room, "allocatable": room}
        status["conditions"] = [{"type": "Ready", "status": "True"}]
        self.call("POST", NODES, {"metadata": {"name": name, "labels": labels}, "status": status})

    def join(self, hosts, labels=None):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda host: self.add_node(host.name, host.identity(), labels), hosts))

    def delete_nodes(self):
        while self.call("GET", f"{NODES}?limit=1")["items"]:
            self.send("DELETE", f"{NODES}?limit=500")
        self.send("DELETE", EVENTS)
        self.new_requests()

    def set_labels(self, name, labels):
        self.call("PATCH", f"{NODES}/{name}", {"metadata": {"labels": labels}})

    def metadata(self, name):
        return self.call("GET", f"{NODES}/{name}")["metadata"]

    def labels(self, name):
        """The Node's labels, without the two that it was made with."""
        labels = self.metadata(name)["labels"]
        assert (labels.pop("kubernetes.io/hostname"), labels.pop("kubernetes.io/os")) == (name, "linux")
        return labels

    def conditions(self, name):
        return {entry["type"]: entry for entry in self.call("GET", f"{NODES}/{name}")["status"]["conditions"]}

    def taints(self, name):
        taints = self.call("GET", f"{NODES}/{name}").get("spec", {}).get("taints", [])
        return sorted(f"{taint['key']}={taint.get('value', '')}:{taint['effect']}" for taint in taints)

    @contextlib.contextmanager
    def scheduler(self):
        """Yields a function that makes a pod, and returns its Node, or None if the scheduler finds none."""
        pods = "/api/v1/namespaces/default/pods"

        def place(**spec):
            manifest = {
                "metadata": {"generateName": "job"},
                "spec": {"containers": [{"name": "j", "image": "j"}], **spec},
            }
            path = f"{pods}/{self.call('POST', pods, manifest)['metadata']['name']}"
            wait_for(lambda: self.call("GET", path)["status"].get("conditions"), "the scheduler's verdict")
            node = self.call("GET", path)["spec"].get("nodeName")
            self.call("DELETE", f"{path}?gracePeriodSeconds=0")
            return node

        options = [f"--kubeconfig={self.lab_kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        server = Server(self.folder, "kube-scheduler", *options)
        try:
            yield place
        finally:
            server.stop()

    def new_requests(self):
        """What the product has asked since the last call, by the server's audit log."""
        log = self.folder / "audit.log"
        lines = log.read_text().splitlines() if log.exists() else []
        fresh, self._requests_seen = lines[self._requests_seen :], len(lines)
        return [json.loads(line) for line in fresh]

    def new_writes(self):
        """The name of the object of each write since the last call, but for Events."""
        objects = [request["objectRef"] for request in self.new_requests() if request["verb"] not in ("get", "list")]
        return sorted(written.get("name") for written in objects if written["resource"] != "events")

    def events(self, name):
        events = self.call("GET", f"{EVENTS}?fieldSelector=involvedObject.name={name}")["items"]
        return sorted(events, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def annotate(self, name, annotations):
        self.call("PATCH", f"{NODES}/{name}", {"metadata": {"annotations": annotations}})

    def status_lines(self, name):
        return self.metadata(name).get("annotations", {}).get("nicfleet/status", "").splitlines()

    def service_account_token(self, name, cluster_role=None):
        if cluster_role:
            self.kubectl("-n", "kube-system", "create", "serviceaccount", name)
            binding = [f"--clusterrole={cluster_role}", f"--serviceaccount=kube-system:{name}"]
            self.kubectl("create", "clusterrolebinding", f"{name}-binding", *binding)
        token = self.kubectl("-n", "kube-system", "create", "token", name).strip()
        wait_for(lambda: self.send("GET", NODES, token=token).status == 200, "RBAC")
        self.new_requests()
        return token
