"""A shopping cart. Prices are in cents."""

from __future__ import annotations

from dataclasses import dataclass, field

FREE_SHIPPING_FROM = 5000


def shipping(goods: int) -> int:
    return 0 if goods >= FREE_SHIPPING_FROM else 490


@dataclass
class Cart:
    lines: list[tuple[int, int]] = field(default_factory=list)

    def add(self, price: int, quantity: int = 1) -> None:
        self.lines.append((price, quantity))

    @property
    def subtotal(self) -> int:
        return sum(price * quantity for price, quantity in self.lines)

    def total(self, percent_off: int = 0) -> int:
        goods = self.subtotal - self.subtotal * percent_off // 100
        return goods + shipping(goods)
