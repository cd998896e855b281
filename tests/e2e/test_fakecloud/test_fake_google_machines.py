"""fakecloud's Google VMs, really booted, and the tunnel to them."""

import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest
from gcp_rig import GCLOUD, ZONE
from google_requests import (
    BOOT_DISK,
    EVERYTHING,
    FILESTORE,
    LUSTRE,
    SPOT,
    ZONAL,
    allow,
    bucket,
    connect_services,
    filestore,
    launch,
    lustre,
    network,
    subnet,
    vm,
)
from rig import DEBIAN_13, eventually

STARTED = "Finished running startup scripts."


def boot(google, name, script, place="net", **more):
    metadata = {"items": [{"key": "startup-script", "value": f"#!/bin/bash -e\n{script}"}]}
    launch(google, name, place, metadata=metadata, **more)


def printed(google, name, boots=1):
    """By the startup script, once it has ended."""

    def output():
        text = google.api("GET", f"{ZONAL}/instances/{name}/serialPort")["contents"]
        return text.count(STARTED) == boots and text

    lines = eventually(f"{name} has started", output).splitlines()
    return [line.partition("startup-script: ")[2] for line in lines if "startup-script: " in line]


def test_a_vm_boots_as_googles_guest_does(google):
    google.configure(image_roots={"slurm-gcp-6-*": str(DEBIAN_13)} if DEBIAN_13.is_dir() else {})
    network(google, cidr="192.168.7.0/24")
    google.change("POST", f"{ZONAL}/disks", {"name": "data", "sizeGb": "10"})
    disks = [BOOT_DISK, {"source": f"zones/{ZONE}/disks/data", "deviceName": "home"}]
    script = r"""
ask() { curl -sf -H 'Metadata-Flavor: Google' "http://$GCE_METADATA_HOST/computeMetadata/v1/$1"; }
disk=/dev/disk/by-id/google-home
blkid -p -o export $disk >/dev/null || mkfs.ext4 -q $disk
mkdir -p /data && mount -t ext4 $disk /data && echo boot >>/data/boots
token=$(ask instance/service-accounts/default/token | cut -d'"' -f4)
project=$NEAP_GCP_ENDPOINT_URL/compute/v1/projects/$(ask project/project-id)
kind=$(curl -sf -H "Authorization: Bearer $token" "$project?fields=kind")
echo $(hostname) $(hostname -I) $(wc -l </data/boots) $kind
"""
    boot(google, "head", script, disks=disks, serviceAccounts=[{"email": "default", "scopes": EVERYTHING}])
    said = 'head 192.168.7.2 %d {"kind": "compute#project"}'
    assert printed(google, "head") == [said % 1]
    google.change("POST", f"{ZONAL}/instances/head/stop")
    google.change("POST", f"{ZONAL}/instances/head/start")
    assert printed(google, "head", boots=2) == [said % 1, said % 2]
    boot(google, "idle", "systemctl poweroff")
    eventually("it has stopped itself", lambda: vm(google, "idle")["state"] == "TERMINATED")


def test_two_networks_have_one_range_and_their_own_rules(google):
    probe = 'for n in 2 3; do timeout 3 bash -c "head -c 3 </dev/tcp/10.0.0.$n/22" || echo -n shut; echo; done'
    for place in ("net", "twin"):
        network(google, place)
        allow(google, place, place, sourceTags=["client"], targetTags=["server"])
    boot(google, "open", "", tags={"items": ["server"]})
    boot(google, "untagged", "")
    boot(google, "twin-untagged", "", "twin")
    boot(google, "twin-open", "", "twin", tags={"items": ["server"]})
    assert [printed(google, name) for name in ("open", "untagged", "twin-untagged", "twin-open")] == [[]] * 4
    boot(google, "client", probe, tags={"items": ["client"]})
    boot(google, "twin-client", probe, "twin", tags={"items": ["client"]})
    assert (printed(google, "client"), printed(google, "twin-client")) == (["SSH", "shut"], ["shut", "SSH"])


def test_managed_storage_outlives_its_clients(google):
    network(google)
    connect_services(google)
    bucket(google)
    home = google.change("POST", FILESTORE, filestore(), instanceId="home")["response"]
    share = home["networks"][0]["ipAddresses"][0]
    scratch = google.change("POST", LUSTRE, lustre(), instanceId="fs")["response"]["mountPoint"]
    script = f"""
use() {{
  mkdir -p /mnt/$1
  mount -t $1 $2 /mnt/$1 2>/dev/null && touch /mnt/$1/$(hostname) && echo $(ls /mnt/$1) || echo no
}}
use nfs {share}:/nfsshare; use lustre {scratch}; use gcsfuse store
"""
    boot(google, "first", script, serviceAccounts=[{"email": "default", "scopes": EVERYTHING}])
    assert printed(google, "first") == ["first"] * 3
    google.change("DELETE", f"{ZONAL}/instances/first")
    boot(google, "second", script)
    boot(google, "stranger", script, "default")
    assert printed(google, "second") == ["first second", "first second", "no"]
    assert printed(google, "stranger") == ["no"] * 3


def test_a_vm_serves_nfs_to_its_network_and_ssh_to_the_outside(google):
    network(google)
    allow(google, "inside", sourceRanges=["10.0.0.0/24"])
    allow(google, "outside", ports=["22"])
    script = """
mkdir -p /data && mkfs.ext4 -q /dev/disk/by-id/google-data && mount -t ext4 /dev/disk/by-id/google-data /data
echo exported >/data/word && echo '/data 10.0.0.0/24(rw)' >/etc/exports && systemctl start nfs-server
"""
    disks = [BOOT_DISK, {"deviceName": "data", "autoDelete": True, "initializeParams": {"diskSizeGb": "10"}}]
    boot(google, "head", script, disks=disks, networkInterfaces=[{"subnetwork": subnet("net"), "accessConfigs": [{}]}])
    assert printed(google, "head") == []
    boot(google, "node", "mount -t nfs4 10.0.0.2:/data /mnt && cat /mnt/word")
    assert printed(google, "node") == ["exported"]
    with socket.create_connection((vm(google, "head")["public_address"], 22)) as client:
        assert client.recv(3) == b"SSH"


def test_a_preempted_vm_can_tell_and_loses_its_local_ssds(google):
    network(google)
    bucket(google)
    google.plant("nfs", address="10.9.0.2", path="/export")
    kind = {"diskType": f"zones/{ZONE}/diskTypes/local-ssd"}
    scratch = {"type": "SCRATCH", "interface": "NVME", "autoDelete": True, "initializeParams": kind}
    script = r"""
mkdir -p /mnt/{ssd,nfs,bucket}
mount -t nfs -o defaults,nocto,vers=3 10.9.0.2:/export /mnt/nfs
gcsfuse --implicit-dirs -o allow_other store /mnt/bucket
blkid /dev/disk/by-id/google-local-nvme-ssd-0 || echo blank $(cat /mnt/nfs/notice 2>/dev/null)
mdadm --create /dev/md/ssd --run --level=0 --raid-devices=2 /dev/disk/by-id/google-local-nvme-ssd-{0,1}
mkfs -t ext4 /dev/md/ssd && mount -t ext4 -o discard /dev/md/ssd /mnt/ssd
url=http://$GCE_METADATA_HOST/computeMetadata/v1/instance/preempted
printf '%s\n' '[Unit]' RequiresMountsFor=/mnt/nfs '[Service]' RemainAfterExit=yes \
  "ExecStop=curl -sH Metadata-Flavor:Google -o /mnt/nfs/notice $url" >/etc/systemd/system/notice.service
systemctl start notice
"""
    more = {"serviceAccounts": [{"email": "default", "scopes": EVERYTHING}], "disks": [BOOT_DISK, scratch, scratch]}
    boot(google, "spot", script, scheduling=SPOT | {"instanceTerminationAction": "STOP"}, **more)
    assert printed(google, "spot") == ["blank"]
    google.control("POST", "interrupt", {"id": "spot", "seconds": 0})
    eventually("it has stopped", lambda: vm(google, "spot")["state"] == "TERMINATED")
    google.change("POST", f"{ZONAL}/instances/spot/start")
    assert printed(google, "spot", boots=2) == ["blank", "blank TRUE"]


@pytest.fixture
def tls_front(google, tmp_path):
    """Its port and certificate. gcloud's tunnel cannot do without TLS, and the fake has none."""
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=front -addext subjectAltName=IP:127.0.0.1".split()
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def relay(connection, *_):
        with (
            suppress(OSError),
            context.wrap_socket(connection, server_side=True) as client,
            socket.create_connection(("127.0.0.1", google.port)) as fake,
        ):
            while data := (ready := select.select([client, fake], [], [])[0][0]).recv(1 << 16):
                (fake if ready is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1], certificate
        server.shutdown()


@pytest.mark.skipif(not GCLOUD, reason="gcloud is not installed")
def test_the_real_gcloud_tunnels_through_iap(google, tls_front):
    port, certificate = tls_front
    google.gcloud_environment["CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"] = str(certificate)
    network(google)
    boot(google, "head", "")
    assert printed(google, "head") == []
    override = f"--iap-tunnel-url-override=wss://127.0.0.1:{port}/iap/v4"
    tunnel = ("compute", "start-iap-tunnel", "head", "22", f"--zone={ZONE}", "--listen-on-stdin", override)
    with google.start_gcloud(*tunnel) as refused:
        assert b"4003" in refused.stderr.read()
    allow(google, "iap", ports=["22"], sourceRanges=["35.235.240.0/20"])
    with google.start_gcloud(*tunnel) as client:
        assert client.stdout.readline().startswith(b"SSH-2.0-OpenSSH")
        client.stdin.write(b"not SSH\r\n")
        client.stdin.flush()
        assert client.stdout.readline().startswith(b"Invalid SSH identification")
