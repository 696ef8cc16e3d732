apiVersion: v1
kind: Config
current-context: lab
contexts:
  - name: lab
    context: {cluster: lab, user: me}
clusters:
  - name: lab
    cluster: {server: "https://127.0.0.1:6443", tls-server-name: lab, insecure-skip-tls-verify: true}
users:
  - name: me
    user: {token: sample, as: other, as-groups: [team]}
