apiVersion: v1
kind: Config
clusters:
- name: test
  cluster:
    server: https://$ADDRESS
    certificate-authority: $CERTIFICATE
users:
- name: admin
  user:
    token: $TOKEN
contexts:
- name: test
  context: {cluster: test, user: admin}
current-context: test
