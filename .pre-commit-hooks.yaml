- id: kgen-check
  name: kgen check
  description: Builds the kustomizations that a commit affects, with no key and no plugin.
  entry: kgen check --staged
  language: golang
  # A generator may read a file of any type, and a commit that only deletes passes no names.
  types: []
  always_run: true
  require_serial: true
