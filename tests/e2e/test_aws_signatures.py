"""neap's Signature Version 4 against botocore's, on seeded random requests. Nothing is sent anywhere."""

import datetime
import os
import random
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

pytest.importorskip("botocore", reason="botocore is not installed, so there is no signer to compare with")

from botocore.auth import SIGV4_TIMESTAMP, S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

PROBE = Path(os.environ.get("NEAP_SIGN_PROBE", Path(__file__).parents[2] / "build/release/sign-probe"))
REQUESTS_PER_SEED = 500

PRINTABLE = [chr(code) for code in range(32, 127)]
AWKWARD = [
    "/",
    "//",
    "/./",
    "/../",
    "..",
    " ",
    "  ",
    "+",
    "%",
    "%2F",
    "=",
    "&",
    "?",
    "#",
    "~",
    "*",
    "é",
    "日本",
    "🌊",
    "\t",
    "\n",
]


def text(rng, pieces=AWKWARD * 3 + PRINTABLE, most=8):
    return "".join(rng.choices(pieces, k=rng.randint(0, most)))


def random_request(rng):
    # Few names, some the start of others, so that they repeat and their order is delicate.
    names = ["a", "a-b", "a.1", "A", "prefix", "x" + text(rng), "é" + text(rng)]
    headers = ["content-type", "content-md5", "if-match", "x-amz-meta-a", "x-amz-meta-a-b", "user-agent", "expect"]
    return {
        "method": rng.choice(["GET", "HEAD", "PUT", "POST", "DELETE"]),
        "service": rng.choice(["s3", "s3", "s3", "ec2", "iam", "sts", "ssm"]),
        "region": rng.choice(["us-east-1", "eu-west-1", "cn-north-1", "us-gov-west-1"]),
        "path": "/" + text(rng),
        "body": rng.choice([b"", rng.randbytes(rng.randint(1, 200))]),
        "access_key": f"AKIDEXAMPLE{rng.randrange(10**9)}",
        "secret_key": "dummy" + text(rng, PRINTABLE, 80),
        "token": rng.choice(["", "dummy/token+" + text(rng, list("abcXYZ019/+="), 400)]),
        "time": rng.randrange(2**32),
        "query": [(rng.choice(names), rng.choice(["", text(rng)])) for _ in range(rng.randint(0, 6))],
        "headers": {"host": rng.choice(["example.test", "127.0.0.1:5000", "[::1]:8443"])}
        | {name: text(rng, PRINTABLE + [" ", "\t"] * 20, 20) for name in rng.sample(headers, rng.randint(0, 4))},
    }


def escape(value):
    return quote(value if isinstance(value, bytes) else str(value), safe="")


def probe_line(request):
    words = [f"{name}={escape(value)}" for name, value in request.items() if name not in ("query", "headers")]
    words += [f"?{escape(name)}={escape(value)}" for name, value in request["query"]]
    words += [f":{name}={escape(value)}" for name, value in request["headers"].items()]
    return " ".join(words) + "\n"


def botocore_answer(request, monkeypatch):
    path = quote(request["path"], safe="/~")
    theirs = AWSRequest(
        method=request["method"],
        url=f"https://{request['headers']['host']}{path}",
        headers=request["headers"],
        data=request["body"],
        params=request["query"],
    )
    signer = (S3SigV4Auth if request["service"] == "s3" else SigV4Auth)(
        Credentials(request["access_key"], request["secret_key"], request["token"] or None),
        request["service"],
        request["region"],
    )
    # The signer reads the clock itself, in a way that differs between releases, just before this step.
    moment = datetime.datetime.fromtimestamp(request["time"], datetime.timezone.utc).strftime(SIGV4_TIMESTAMP)
    prepare = signer._modify_request_before_signing

    def prepare_at_moment(unsigned):
        unsigned.context["timestamp"] = moment
        prepare(unsigned)

    monkeypatch.setattr(signer, "_modify_request_before_signing", prepare_at_moment)
    signer.add_auth(theirs)
    return path, theirs.headers["Authorization"]


@pytest.mark.parametrize("seed", range(4))
def test_signatures_equal_botocores(seed, monkeypatch):
    assert PROBE.exists(), f"{PROBE} is missing: build the target sign-probe"
    rng = random.Random(seed)
    requests = [random_request(rng) for _ in range(REQUESTS_PER_SEED)]
    lines = "".join(map(probe_line, requests))
    answers = subprocess.run([PROBE], input=lines, capture_output=True, text=True, check=True, timeout=120).stdout
    for request, answer in zip(requests, answers.splitlines(), strict=True):
        target, authorization = answer.split(" ", 1)
        assert (target.partition("?")[0], authorization) == botocore_answer(request, monkeypatch), request
