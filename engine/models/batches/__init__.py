"""Many requests at once, at half the price, through OpenAI's or Anthropic's batch interface."""

from .batches import Batches as Batches
