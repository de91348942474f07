"""REINFORCE (Williams 1992): a gradient for choices that were sampled."""

from torch import Tensor


def reinforce_loss(rewards: Tensor, drawn: Tensor, real: Tensor) -> Tensor:
    """All are [text, step]. `drawn` is the log of each choice's chance.

    A choice answers for the rewards from its step on. The baseline is the other texts' mean
    reward: it cannot depend on this text's choices, so it adds no bias.
    """
    rewards = rewards.detach() * real
    sums, steps = rewards.sum(1, keepdim=True), real.sum(1, keepdim=True)
    baseline = (sums.sum() - sums) / (steps.sum() - steps).clamp(min=1)
    to_go = ((rewards - baseline) * real).flip(1).cumsum(1).flip(1)
    return -(to_go * drawn).sum()
