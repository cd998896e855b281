"""Checks RS256 signatures, with nothing but the standard library."""

import base64
import hashlib

SHA256_PREFIX = bytes.fromhex("3031300d060960864801650304020105000420")


def _split(der: bytes) -> tuple[bytes, bytes]:
    """The content of the first element, and what follows that element."""
    size, start = der[1], 2
    if size > 0x80:
        start += size - 0x80
        size = int.from_bytes(der[2:start])
    return der[start : start + size], der[start + size :]


def read_public_key(pem: str) -> tuple[int, int]:
    """The modulus and exponent in the output of `openssl pkey -pubout`."""
    try:
        info, _ = _split(base64.b64decode(pem.split("-----BEGIN PUBLIC KEY-----")[1].split("-----")[0]))
        bits, _ = _split(_split(info)[1])
        modulus, rest = _split(_split(bits[1:])[0])
        return int.from_bytes(modulus), int.from_bytes(_split(rest)[0])
    except IndexError:
        raise ValueError("that is not an RSA public key in PEM") from None


def verifies(key: tuple[int, int], message: bytes, signature: bytes) -> bool:
    modulus, exponent = key
    size = (modulus.bit_length() + 7) // 8
    expected = b"\0\1" + (b"\0" + SHA256_PREFIX + hashlib.sha256(message).digest()).rjust(size - 2, b"\xff")
    return len(signature) == size and pow(int.from_bytes(signature), exponent, modulus).to_bytes(size) == expected
