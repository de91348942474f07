service: gistline.bento:Gistline
# Named one by one, since BentoML would otherwise pack everything here, secrets and data included.
include:
  - /gistline/__init__.py
  - /gistline/bento.py
  - /models/gistline_models/
  - /service/gistline_service/
exclude:
  - __pycache__/
  - /models/gistline_models/networks/
  - /service/gistline_service/upkeep/
  - /service/gistline_service/batch/
description: Summarizes and labels texts.
python:
  requirements_txt: service/gistline_service/requirements.txt
  lock_packages: false
