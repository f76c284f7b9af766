apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: db
secretsProjectID: 1234
---
apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: mail
secretsProjectID: 1234
