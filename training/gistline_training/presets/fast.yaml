# The distilled student alone
extends: cascade
student:
  alone: true
