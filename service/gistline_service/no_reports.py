"""Importing this keeps BentoML's usage reports off, though a caller imported BentoML first."""

from bentoml._internal.utils.analytics.usage_stats import do_not_track

import gistline_models  # noqa: F401  (sets BENTOML_DO_NOT_TRACK)

do_not_track.cache_clear()
