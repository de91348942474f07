import copy
from types import SimpleNamespace

import pytest
import torch

from gistline_models.errors import GistlineError
from gistline_training import fitting, schedule
from gistline_training.classifier_learner import ClassifierLearner
from gistline_training.configs import read_config
from gistline_training.examples import as_cases
from gistline_training.origins import choose_origin
from tests.support import TICKETS, examples_in, labelled

EXAMPLES = as_cases(examples_in(TICKETS))


@pytest.fixture
def new_learner(tiny_config):
    def make():
        config = read_config("classifier", file=tiny_config)
        training = config.training.model_copy(update={"min_steps": 40})
        config = config.model_copy(update={"training": training})
        torch.manual_seed(0)
        origin = choose_origin(config, [], None, print)
        return ClassifierLearner(config, origin, labelled(config, origin, examples_in(TICKETS)))

    return make


def test_the_best_weights_are_kept_not_the_last(new_learner):
    learner = new_learner()
    seen = []

    def peaks_at_the_second_check(dev):
        seen.append(copy.deepcopy(learner.network.state_dict()))
        return 90 if len(seen) == 2 else 10

    learner.dev_score = peaks_at_the_second_check
    fitting.fit(learner, EXAMPLES, None, 0, print)
    torch.testing.assert_close(learner.network.state_dict(), seen[1], rtol=0, atol=0)
    assert not torch.equal(seen[1]["output.weight"], seen[-1]["output.weight"])


def test_the_mean_of_the_later_checkpoints_competes_too(new_learner):
    learner = new_learner()
    seen = []

    def ever_better(dev):
        seen.append(learner.network.output.weight.detach().clone())
        return len(seen)

    learner.dev_score = ever_better
    fitting.fit(learner, EXAMPLES, None, 0, print)
    torch.testing.assert_close(learner.network.output.weight, torch.stack(seen[1:6]).mean(dim=0))


def test_the_same_seed_gives_the_same_model(new_learner):
    def weights(seed):
        learner = new_learner()
        assert fitting.fit(learner, EXAMPLES, None, seed, print).steps == 40
        return learner.network.output.weight

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


@pytest.mark.parametrize(("deadline", "steps"), [(100, 80), (30, 10), (5, 1)])
def test_a_budget_sets_the_steps_and_leaves_time_to_finish(
    new_learner, monkeypatch, deadline, steps
):
    learner = new_learner()
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(schedule, "time", clock)
    loss = learner.loss

    def one_second_a_step(batch):
        clock.now += 1
        return loss(batch)

    learner.loss = one_second_a_step
    lines = []
    budget = schedule.Budget(deadline, fixed_seconds=20, dev_passes=0)
    assert fitting.fit(learner, [], budget, 0, lines.append).steps == steps
    assert steps < 5 or lines[0].endswith(f"{(deadline - 5) // 60}:{(deadline - 5) % 60:02} left")


def test_a_loss_that_is_not_finite_stops_training(new_learner):
    learner = new_learner()
    learner.network.output.bias.data[0] = float("nan")
    with pytest.raises(GistlineError, match="diverged"):
        fitting.fit(learner, EXAMPLES, None, 0, print)
