"""Regions and zones."""

_NAMES = """us-central1 europe-west1 us-west1 asia-east1 us-east1 asia-northeast1 asia-southeast1 us-east4
australia-southeast1 europe-west2 europe-west3 southamerica-east1 asia-south1 northamerica-northeast1 europe-west4
europe-north1 us-west2 asia-east2 europe-west6 asia-northeast3 us-west3 us-west4 europe-west9 us-east5 us-south1
me-west1 europe-southwest1 us-central2"""
_LETTERS = {"us-central1": "abcf", "us-east1": "bcd", "europe-west1": "bcd"}

REGIONS = {name: [f"{name}-{letter}" for letter in _LETTERS.get(name, "abc")] for name in _NAMES.split()}
ZONES = [zone for zones in REGIONS.values() for zone in zones]
