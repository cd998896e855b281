"""Google's half as the rest of the fake sees it. All but its handlers are used under the core's lock."""

from collections.abc import Callable

from ..backend import Share
from ..core import Core
from ..httpd import Reply, Request
from . import gateway, iap, inventory, metadata, shares
from .compute import firewalls, lifecycle, projects
from .errors import ApiError, Json
from .plant import Planter
from .toolkit import Deployment
from .world import World


class Google:
    def __init__(self, core: Core) -> None:
        self.world = World(core, projects.furnish)

    def handler_for(self, request: Request) -> Callable[[World, Request], Reply | None] | None:
        if request.path == iap.ROUTE:
            return iap.handle
        if metadata.concerns(request):
            return metadata.handle
        return gateway.handle if gateway.concerns(request) else None

    def allows(self, source_address: str, vm_id: str, port: int) -> bool:
        vm, source = self.world.vms.get(vm_id), self.world.vm_at.get(source_address) or source_address
        return vm is not None and firewalls.admits(self.world, vm, source, port)

    def share(self, source_address: str, kind: str, server: str, path: str) -> Share | None:
        vm = self.world.vm_at.get(source_address)
        return shares.find(self.world, vm, kind, server, path) if vm else None

    def serve_shares(self) -> None:
        """Tells a new backend of those that were there before it."""
        for one in self.world.file_systems.values():
            self.world.serve_shares_at(one.address)

    def powered_off(self, vm_id: str) -> None:
        if vm := self.world.vms.get(vm_id):
            lifecycle.powered_off(self.world, vm)

    def preempt(self, id_or_name: str, seconds: float) -> bool:
        """Whether that is a running Spot VM."""
        vm = next((vm for vm in self.world.vms.values() if id_or_name in (vm.id, vm.name)), None)
        if not vm or not vm.powered or vm.market != "spot":
            return False
        lifecycle.preempt(self.world, vm, seconds)
        return True

    def plant(self, wanted: list[Json]) -> list[dict[str, str]]:
        """Gives what it made."""
        before = inventory.resources(self.world, "planted")
        try:
            for given in wanted:
                fields = dict(given)
                planter, kind = Planter(self.world, fields.pop("project")), fields.pop("kind")
                if kind == "toolkit":
                    Deployment(planter, **fields).plant()
                else:
                    planter.plant(kind, **fields)
        except (ApiError, KeyError) as problem:
            raise ValueError(f"cannot plant that: {problem!r}") from None
        return [one for one in inventory.resources(self.world, "planted") if one not in before]
