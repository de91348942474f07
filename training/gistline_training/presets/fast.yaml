extends: cascade
student:
  alone: true
