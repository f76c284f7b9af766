log:
  level: warn
