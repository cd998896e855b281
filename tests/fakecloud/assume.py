"""Makes exist what a file of either format names."""

import importlib

from .aws import assume as aws
from .aws.world import World
from .gcp import assume as gcp
from .gcp.google import Google


def assume(world: World, google: Google, text: str, variables: dict[str, str]) -> None:
    """`variables` override a blueprint's own. A ParallelCluster file takes only `region`."""
    yaml = importlib.import_module("yaml")  # slow to load, only needed here, and without type hints

    try:
        document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as problem:
        raise ValueError(f"not YAML: {problem}") from None
    if isinstance(document, dict) and "deployment_groups" in document:
        gcp.assume(google.world, document, variables)
    else:
        aws.assume(world, document, variables.get("region"))
