"""Hands out the lowest free number, so that a freed address is soon reused."""

from ipaddress import IPv4Address, IPv4Network


class Numbers:
    def __init__(self, first: int, last: int) -> None:
        self._first, self._last = first, last
        self._taken: set[int] = set()
        self._lowest_free = first  # keeps a large launch from being quadratic

    def free(self) -> int:
        return self._last - self._first + 1 - len(self._taken)

    def is_free(self, number: int) -> bool:
        return self._first <= number <= self._last and number not in self._taken

    def take(self, number: int | None = None) -> int:
        if number is None:
            while self._lowest_free in self._taken:
                self._lowest_free += 1
            number = self._lowest_free
        assert self.is_free(number)
        self._taken.add(number)
        return number

    def give_back(self, number: int) -> None:
        if number in self._taken:
            self._taken.remove(number)
            self._lowest_free = min(self._lowest_free, number)


class Addresses:
    """Of one range. Google keeps the first two and the last two."""

    def __init__(self, cidr: str) -> None:
        network = IPv4Network(cidr)
        self._numbers = Numbers(int(network.network_address) + 2, int(network.broadcast_address) - 2)

    def free(self) -> int:
        return self._numbers.free()

    def is_free(self, address: str) -> bool:
        return self._numbers.is_free(int(IPv4Address(address)))

    def take(self, address: str | None = None) -> str:
        return str(IPv4Address(self._numbers.take(int(IPv4Address(address)) if address else None)))

    def give_back(self, address: str) -> None:
        self._numbers.give_back(int(IPv4Address(address)))
