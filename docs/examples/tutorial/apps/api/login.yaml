apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: api-login
secretsProjectID: 1234
