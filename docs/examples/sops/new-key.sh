#!/bin/sh
# Makes an age key in key.txt, and encrypts a new prod/login.enc.yaml to it. Nobody has the keys of
# the two files as they are checked in, so staging's, in base/, stays unreadable.
set -e
cd "$(dirname "$0")"
[ -f key.txt ] || age-keygen -o key.txt 2>/dev/null
cat >prod/login.enc.yaml <<YAML
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: from-production
YAML
sops encrypt --age "$(age-keygen -y key.txt)" --encrypted-regex '^(data|stringData)$' --in-place prod/login.enc.yaml
