apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: db
secretsProjectID: unset
