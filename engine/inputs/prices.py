"""Prices for the models that have none of the user's, from the table that genai-prices bundles."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from attrs import evolve

from ...events.errors import InputError
from ...events.model import DOLLARS, Model, Price, Tier
from .hosts import may_have_listed_price, split

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


def priced(models: dict[str, Model], look_up: Collection[str]) -> dict[str, Model]:
    """The table is in dollars, so it serves only where every price of the user's is too."""
    own = {name: m.price.currency for name, m in models.items() if m.price and not m.price.table}
    if len(set(own.values())) > 1:
        found = ", ".join(f"{name} in {currency or 'none'}" for name, currency in own.items())
        raise InputError(f"the prices differ in `currency`: {found}. Give them all in one.")

    def price(name: str, model: Model) -> Price | None:
        if name in own:
            return model.price
        if set(own.values()) - {DOLLARS}:
            return None
        return _listed(model) if name in look_up else model.price

    return {name: evolve(model, price=price(name, model)) for name, model in models.items()}


def _listed(model: Model) -> Price | None:
    """Only what this host charges: another host's price for the same model would be wrong."""
    if not may_have_listed_price(model.base_url):
        return None
    import genai_prices  # Slow. It goes online only when told to update.

    url = split(model.base_url)
    try:
        _, entry = genai_prices.data_snapshot.get_snapshot().find_provider_model(
            model.id, None, None, f"https://{url.hostname}{url.path}"
        )
    except LookupError:
        return None
    # Some settings have prices of their own, such as `service_tier`.
    context = {key: value for key, value in model.body.items() if isinstance(value, str)}
    hours = (datetime.now(UTC).replace(hour=hour) for hour in range(24))
    prices = [_price(entry.get_prices(hour, context)) for hour in hours]
    # Where the hour matters, the dearest one keeps a budget safe.
    dearest = max(filter(None, prices), key=lambda price: price.output, default=None)
    table = f"genai-prices {genai_prices.__version__}"
    return dearest and evolve(dearest, currency=DOLLARS, table=table)


def _price(listed: "ModelPrice") -> Price | None:
    """None for a model that is not billed by its tokens alone."""
    rates: list[Any] = [getattr(listed, name) for name in _RATES]
    if None in rates[:2] or listed.requests_kcount or listed.output_reasoning_mtok:
        return None
    if rates[3] is None:  # The table leaves out a write that costs no more than other input.
        rates[3] = rates[0]

    def above(tokens: int) -> list[Any]:
        return [_rate_above(rate, tokens) for rate in rates]

    starts = sorted({tier.start for rate in rates for tier in getattr(rate, "tiers", ())})
    return Price(*above(-1), tiers=tuple(Tier(start, *above(start)) for start in starts))


def _rate_above(rate: Any, tokens: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= tokens)][-1]
    return None if rate is None else float(rate)
