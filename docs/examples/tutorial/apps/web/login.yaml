apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: web-login
secretsProjectID: 1234
