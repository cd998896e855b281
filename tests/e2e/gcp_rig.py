"""fakecloud, and an operator whose Google Cloud is that fake. Shared by the end-to-end tests and the benchmarks."""

import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from cloud_rig import Fake
from rig import Cluster, Document

PROJECT, REGION, ZONE = "test-project", "us-central1", "us-central1-a"
COMPUTE = f"compute/v1/projects/{PROJECT}"
USER_CREDENTIALS = {
    "type": "authorized_user",
    **dict.fromkeys(("client_id", "client_secret", "refresh_token"), "testing"),
}
# Beside the Python that runs the tests, if that is conda's.
GCLOUD = shutil.which("gcloud", path=str(Path(sys.executable).parent))


def google_environment(port: int) -> dict[str, str]:
    return {
        "NEAP_GCP_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "GCE_METADATA_HOST": f"127.0.0.1:{port}",
        "GOOGLE_OAUTH_ACCESS_TOKEN": "testing",
    }


def gcloud_environment(port: int) -> dict[str, str]:
    """gcloud has variables of its own. It wants the version in Compute's and Storage's URL only."""
    host = f"127.0.0.1:{port}"
    roots = "cloudresourcemanager file iam iamcredentials lustre servicenetworking serviceusage".split()
    paths = {name: f"{name}/" for name in roots} | {"compute": "compute/v1/", "storage": "storage/v1/"}
    return {
        **{f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{name.upper()}": f"http://{host}/{path}" for name, path in paths.items()},
        **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"), host),
        "CLOUDSDK_AUTH_ACCESS_TOKEN": "testing",
        "CLOUDSDK_AUTH_TOKEN_HOST": f"http://{host}/token",
        "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
        "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        "CLOUDSDK_PYTHON": sys.executable,
        "PATH": "/usr/bin:/bin",
    }


def module(name: str, source: str, /, *use: str, **settings: object) -> Document:
    return {"id": name, "source": source, "use": list(use), "settings": settings}


def blueprint(
    nodeset: Document | None = None,
    controller: Document | None = None,
    *,
    name: str = "test",
    storage: Document | None = None,
    more: tuple[Document, ...] = (),
) -> Document:
    """A small cluster in its own network, with the partition q and its nodeset c. `storage` is a module to mount."""
    compute, scheduler = (
        "community/modules/compute/schedmd-slurm-gcp-v6",
        "community/modules/scheduler/schedmd-slurm-gcp-v6",
    )
    nodes = {"machine_type": "n2-standard-2", "node_count_dynamic_max": 4, "enable_placement": False} | (nodeset or {})
    mounted = [storage] if storage else []
    modules = [
        module("network", "modules/network/vpc"),
        *more,
        *mounted,
        module("c", f"{compute}-nodeset", "network", **nodes),
        module("q", f"{compute}-partition", "c", partition_name="q", is_default=True, exclusive=False),
        module(
            "head", f"{scheduler}-controller", "network", "q", *(each["id"] for each in mounted), **controller or {}
        ),
    ]
    return {
        "blueprint_name": "small",
        "vars": {"project_id": PROJECT, "deployment_name": name, "region": REGION, "zone": ZONE},
        "deployment_groups": [{"group": "primary", "modules": modules}],
    }


def filestore(path: str = "/home", **settings: object) -> Document:
    return module("files", "modules/file-system/filestore", "network", local_mount=path, **settings)


class GoogleCloud(Fake):
    def __init__(self, boot: bool) -> None:
        super().__init__(boot)
        self.operator.environment |= google_environment(self.port)
        self.gcloud_environment = gcloud_environment(self.port) | {"HOME": str(self.operator.folder)}

    def prepare(self, blueprint: Document | str | Path, name: str = "test", **variables: str) -> list[str]:
        """Makes what it names exist. Gives the arguments for neap: the file, then --vars with the project."""
        path = blueprint if isinstance(blueprint, Path) else self.operator.write(f"{name}.yaml", blueprint)
        variables = {"project_id": PROJECT} | variables
        self.control("POST", f"assume?{urlencode(variables)}", path.read_text())
        return [str(path), *(f"--vars={key}={value}" for key, value in variables.items())]

    def up(self, blueprint: Document | str | Path, *flags: str, **variables: str) -> Cluster:
        status = self.operator.ask("up", *self.prepare(blueprint, **variables), *flags)
        assert status["state"] == "ready", status
        return Cluster(self.operator, status["name"])

    def sign_in(self, credentials: Document | Path) -> None:
        """From now on the operator has these Application Default Credentials instead of a ready token."""
        path = credentials if isinstance(credentials, Path) else self.operator.write("credentials.json", credentials)
        self.operator.environment.pop("GOOGLE_OAUTH_ACCESS_TOKEN", None)
        self.operator.environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(path)

    def request(
        self,
        method: str,
        path: str,
        body: Document | bytes | None = None,
        headers: dict[str, str] | None = None,
        source: str = "127.0.0.1",
    ) -> tuple[int, http.client.HTTPMessage, bytes]:
        usual = {"Content-Type": "application/json"} if isinstance(body, dict) else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, 150, (source, 0))) as connection:
            connection.request(
                method, f"/{path}", json.dumps(body) if isinstance(body, dict) else body, usual | (headers or {})
            )
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()

    def api(
        self,
        method: str,
        path: str,
        body: Document | bytes | None = None,
        *,
        token: str = "testing",
        status: int | None = None,
        **query: object,
    ) -> Any:
        """An authorised call, such as api("GET", f"{COMPUTE}/global/networks"). It must succeed, or give `status`."""
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        got, _, text = self.request(method, target, body, {"Authorization": f"Bearer {token}"})
        assert got == status if status else got < 300, f"{method} {target}: {got} {text.decode()}"
        return json.loads(text or "{}")

    def finished(self, operation: Document, service: str = "compute", token: str = "testing") -> Document:
        """The operation once it has ended, well or not."""
        while operation.get("status") != "DONE" and not operation.get("done"):
            if service == "compute":
                path = operation["selfLink"].removeprefix("https://www.googleapis.com/")
                operation = self.api("POST", f"{path}/wait", token=token)
            else:
                operation = self.api("GET", f"{service}/v1/{operation['name']}", token=token)
        return operation

    def change(self, method: str, path: str, body: Document | None = None, **query: Any) -> Document:
        """A call that replies with an operation, which must succeed."""
        operation = self.finished(self.api(method, path, body, **query), path.partition("/")[0])
        assert "error" not in operation, operation["error"]
        return operation

    def plant(self, kind: str, project: str = PROJECT, **fields: object) -> list[tuple[str, str]]:
        made = self.control("POST", "plant", dict(fields, kind=kind, project=project))
        return [(each["kind"], each["id"]) for each in made]

    def planted(self) -> list[tuple[str, str]]:
        return [(each["kind"], each["id"]) for each in self.control("GET", "planted")]

    def instances(self, **labels: str) -> list[Document]:
        return [each for each in self.control("GET", "instances") if labels.items() <= each["labels"].items()]

    def service_account_key(self, name: str, *roles: str) -> Path:
        """Plants an account with these roles in the project, and writes a key file for it."""
        private = _openssl("genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048")
        self.plant("serviceAccount", name=name, roles=roles, public_key=_openssl("pkey", "-pubout", text=private))
        key = {
            "type": "service_account",
            "project_id": PROJECT,
            "private_key_id": os.urandom(20).hex(),
            "private_key": private,
            "client_email": f"{name}@{PROJECT}.iam.gserviceaccount.com",
            "token_uri": f"http://127.0.0.1:{self.port}/token",
        }
        return self.operator.write(f"{name}.json", key)

    def start_gcloud(self, *arguments: str) -> "subprocess.Popen[bytes]":
        assert GCLOUD, "gcloud is missing; scripts/conda-tools.sh installs it"
        argv = [GCLOUD, *arguments, "--quiet", f"--project={PROJECT}"]
        pipe = subprocess.PIPE
        return subprocess.Popen(argv, env=self.gcloud_environment, stdin=pipe, stdout=pipe, stderr=pipe)

    def gcloud(self, *arguments: str) -> Any:
        """What the real gcloud prints as JSON."""
        with self.start_gcloud(*arguments, "--format=json") as process:
            out, err = process.communicate(timeout=120)
        assert process.returncode == 0, err.decode()
        return json.loads(out)


def _openssl(*arguments: str, text: str = "") -> str:
    return subprocess.run(["openssl", *arguments], input=text, capture_output=True, text=True, check=True).stdout
