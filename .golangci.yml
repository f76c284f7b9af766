version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [bodyclose, errorlint, forbidigo, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    rules:
      - {linters: [forbidigo], path: '_test\.go|cmd/kgen/(console|help)\.go|/k8stable/'}
      - {linters: [forbidigo], path: 'phase2/internal/join/', text: 'set\.Changed'}
  settings:
    forbidigo:
      forbid:
        - {pattern: '^(os\.Std(out|err)|(fmt|log)\.Print.*)$', msg: 'print through the console, which masks secrets'}
        - {pattern: '^(\w+\.)?set\.Changed$', msg: 'a step calls w.record, which also tells the joiner'}
    misspell:
      ignore-rules: [mergee]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
