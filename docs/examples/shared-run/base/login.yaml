apiVersion: example.com/v1
kind: SecretGetter
metadata:
  name: login
secretsProjectID: 1234
vaultName: staging
region: eu
