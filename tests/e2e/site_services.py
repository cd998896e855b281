"""A site's own database and directory, run on a node, and the search for a password that has got out."""

from pathlib import Path

from rig import Cluster, Document, eventually

SECRETS = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:"

# The administrator's password comes on standard input.
DATABASE = r"""
read -r password
mariadb-install-db --no-defaults --datadir=/var/tmp/db --innodb-log-file-size=8M --user=root --force >/dev/null
printf '%s\n' "CREATE USER IF NOT EXISTS admin IDENTIFIED BY '$password';" "GRANT ALL ON *.* TO admin;" \
  >/var/tmp/db/init
"""
START_DATABASE = """
setsid mariadbd --no-defaults --user=root --datadir=/var/tmp/db --socket=/var/tmp/db/socket --skip-name-resolve \
  --innodb-log-file-size=8M --init-file=/var/tmp/db/init </dev/null >/var/tmp/db/log 2>&1 &
until mariadb --no-defaults -S /var/tmp/db/socket -e 'SELECT 1' >/dev/null 2>&1; do kill -0 $!; sleep 0.2; done
"""

# Reader's password is $1, as OpenLDAP's hash. ada is in physics and bob is not; each has their name as password.
DIRECTORY = r"""#!/bin/bash -e
mkdir -p /var/tmp/ldap/data && cd /var/tmp/ldap
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out /home/ca.pem -days 2 \
  -subj /CN=head -addext subjectAltName=DNS:head 2>/dev/null
cat >slapd.conf <<END
$(printf 'include /etc/ldap/schema/%s.schema\n' core cosine nis inetorgperson)
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile /home/ca.pem
TLSCertificateKeyFile $PWD/key.pem
database mdb
suffix dc=lab,dc=test
directory $PWD/data
access to attrs=userPassword by anonymous auth by * none
access to * by users read by anonymous auth
END
person() {
  printf '%s\n' "dn: uid=$1,dc=lab,dc=test" objectClass:\ {inetOrgPerson,posixAccount} {uid,cn,sn,userPassword}:\ $1 \
    "uidNumber: $2" "gidNumber: 5000" "homeDirectory: /home/$1" "ou: $3" ""
}
{
  printf '%s\n' "dn: dc=lab,dc=test" objectClass:\ {dcObject,organization} "dc: lab" "o: lab" ""
  printf '%s\n' "dn: cn=reader,dc=lab,dc=test" "objectClass: person" "cn: reader" "sn: reader" "userPassword: $1" ""
  printf '%s\n' "dn: cn=staff5000,dc=lab,dc=test" "objectClass: posixGroup" "cn: staff5000" "gidNumber: 5000" ""
  person ada 5001 physics
  person bob 5002 history
} | slapadd -q -f slapd.conf
slapd -f slapd.conf -h ldaps:///
"""


def database(uri: str) -> Document:
    return {"Uri": uri, "UserName": "admin", "PasswordSecretArn": f"{SECRETS}database"}


def await_record(cluster: Cluster, job: str, node: str = "head") -> None:
    def state() -> str:
        return cluster.sh(f"sacct -n -P -X -a -j {job} -o state", node=node, status=None)

    eventually(f"sacct has job {job}", lambda: state() == "COMPLETED")


def codes(document: Document) -> list[str]:
    return sorted(each["code"] for each in document["findings"] if each["severity"] != "note")


def places_with(cluster: Cluster, *secrets: str) -> list[str]:
    """Of those that anyone on a node may read, and of all logs and argument vectors."""
    search = """
        patterns=$(cat)
        look() { grep -asF -f <(echo "$patterns") "$@" || true; }
        look -rl /var/log /opt/neap/boot.json /proc/[0-9]*/cmdline /proc/[0-9]*/environ
        find /etc /run/neap /var/lib/neap -type f -perm -o=r -size -1000 -newer /opt/neap/boot.json -print0 |
          while read -rd '' file; do look -l "$file"; done
        ! type -p journalctl >/dev/null || journalctl -q 2>/dev/null | look"""
    found = [
        f"{node}: {place}"
        for node in cluster.nodes()
        for place in cluster.sh(search, node=node, root=True, stdin="\n".join(secrets)).splitlines()
    ]
    said = {verb: cluster.operator.run(verb, cluster.name, status=None).stdout for verb in ("status", "events", "logs")}
    stored: list[Path] = [
        *cluster.operator.home.glob("local/*/store/**/*"),
        *cluster.operator.home.glob("local/*/run/*"),
    ]
    said |= {str(path): path.read_text("latin-1") for path in stored if path.is_file()}
    return found + [place for place, text in said.items() if any(secret in text for secret in secrets)]
