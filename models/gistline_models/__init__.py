"""What a model is and how it answers."""

import os

# Both libraries report usage unless told not to before they start. BentoML accepts only "true".
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["BENTOML_DO_NOT_TRACK"] = "true"
